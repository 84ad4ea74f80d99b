import { isObjectId } from '../../git/ref-names.js';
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

/** Reads the metadata of a `commit` artifact, which any runner may have written. */
export function originIn({ base }: Readonly<Record<string, unknown>>): TaskOrigin & {
  /** Those of `bases` that had been removed from the base by the hand-in. */
  readonly purged: readonly string[];
} {
  const { commit, purged, isDefault } = (base ?? {}) as Record<string, unknown>;
  const ids = (...values: unknown[]): string[] =>
    values.flat().filter((id): id is string => typeof id === 'string' && isObjectId(id));
  return { bases: ids(commit, purged), purged: ids(purged), followsDefault: isDefault === true };
}

export function combined(origins: readonly TaskOrigin[]): TaskOrigin {
  return {
    bases: origins.flatMap(({ bases }) => bases),
    followsDefault: origins.some(({ followsDefault }) => followsDefault),
  };
}
