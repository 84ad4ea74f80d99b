import type { Agent } from '../../protocol/identity.js';
import { isData } from '../../validation/problems.js';
import { takesTasks } from '../repositories/offers.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { TaskChoices } from './views.js';

function catalogOf({ revision }: Agent): TaskChoices['agents'][number]['catalog'] {
  const { repositoryField, repositories } = isData(revision.spec.workingCopy)
    ? revision.spec.workingCopy
    : {};
  if (typeof repositoryField !== 'string' || !isData(repositories)) return null;
  return { field: repositoryField, repositories: Object.keys(repositories) };
}

export async function taskChoices(uow: UnitOfWork): Promise<TaskChoices> {
  const versions = await uow.taskTypes.all({}, { oldestFirst: true });
  const agents = await uow.agents.all({}, { oldestFirst: true });
  return {
    types: [...new Map(versions.map(({ key, displayName }) => [key, { key, displayName }])).values()],
    agents: agents
      .filter(takesTasks)
      .map((agent) => ({ key: agent.key, displayName: agent.displayName, catalog: catalogOf(agent) })),
  };
}
