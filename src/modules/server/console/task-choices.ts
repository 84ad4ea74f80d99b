import type { Agent } from '../../protocol/identity.js';
import { isObject } from '../http/json.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { TaskChoices } from './views.js';

function catalogOf({ revision }: Agent): TaskChoices['agents'][number]['catalog'] {
  const { repositoryField, repositories } = isObject(revision.spec.workingCopy)
    ? revision.spec.workingCopy
    : {};
  if (typeof repositoryField !== 'string' || !isObject(repositories)) return null;
  return { field: repositoryField, repositories: Object.keys(repositories) };
}

function takesTasks({ status, revision: { spec } }: Agent): boolean {
  return status === 'active' && isObject(spec.executor) && spec.executor.kind !== 'skills';
}

export async function taskChoices(work: UnitOfWork): Promise<TaskChoices> {
  const versions = await work.taskTypes.all({}, { oldestFirst: true });
  const agents = await work.agents.all({}, { oldestFirst: true });
  return {
    types: [...new Map(versions.map(({ key, displayName }) => [key, { key, displayName }])).values()],
    agents: agents
      .filter(takesTasks)
      .map((agent) => ({ key: agent.key, displayName: agent.displayName, catalog: catalogOf(agent) })),
  };
}
