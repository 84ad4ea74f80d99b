import { formerBases } from '../../workspace/task-folder/removed-history.js';
import type { TaskRecord } from '../../workspace/task-folder/task-record.js';

/** What is known of where a task's branch came from. Git alone cannot tell once the base has been rewritten. */
export interface TaskOrigin {
  /** Commits that the base had while the task was worked on. */
  readonly bases: readonly string[];
  /** Whether its base was whichever branch the forge had as its default. */
  readonly followsDefault: boolean;
}

export const UNKNOWN_ORIGIN: TaskOrigin = { bases: [], followsDefault: false };

export function originOf(record: TaskRecord): TaskOrigin {
  return { bases: formerBases(record), followsDefault: record.requestedBase === 'HEAD' };
}

export function combined(origins: readonly TaskOrigin[]): TaskOrigin {
  return {
    bases: origins.flatMap(({ bases }) => bases),
    followsDefault: origins.some(({ followsDefault }) => followsDefault),
  };
}
