import { isBranchName } from '../../src/modules/git/ref-names';
import { RequestError } from '../api/request';
import type { CreateTaskBody, Priority, TaskChoices } from '../api/types';

export const BLANK = {
  title: '',
  description: '',
  priority: 'medium',
  baseBranch: '',
  typeKey: 'coding-task',
  agent: '',
  repository: '',
};

export type Draft = typeof BLANK;
type Agent = TaskChoices['agents'][number];

export type Faults = Partial<Record<keyof Draft, string>>;

export function bodyOf(draft: Draft, agent: Agent | undefined): CreateTaskBody {
  return {
    title: draft.title.trim(),
    description: draft.description,
    priority: draft.priority as Priority,
    typeKey: draft.typeKey,
    ...(agent && { assigneeId: `agent:${agent.key}` }),
    customFields: {
      ...(draft.baseBranch.trim() && { baseBranch: draft.baseBranch.trim() }),
      ...(draft.repository && { [agent?.catalog?.field ?? 'repository']: draft.repository }),
    },
  };
}

export function faultsIn({ title, baseBranch }: Draft): Faults {
  const base = baseBranch.trim();
  return {
    ...(!title.trim() && { title: 'Give the task a title.' }),
    ...(base && !isBranchName(base) && { baseBranch: 'Git allows no branch of this name.' }),
  };
}

/** The server's refusal, under the field that it is about. */
export function faultsOf(error: Error | null): Faults {
  if (!(error instanceof RequestError)) return {};
  if (error.code.includes('base')) return { baseBranch: error.message };
  const known = Object.entries(error.fields).filter(([name]) => name === 'title' || name === 'description');
  return Object.fromEntries(known.map(([name, fault]) => [name, `The ${name} ${fault}.`]));
}
