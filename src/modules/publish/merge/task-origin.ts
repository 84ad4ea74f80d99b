import { isObjectId } from '../../git/ref-names.js';
import type { TaskOrigin } from '../../workspace/task-origins.js';

export const UNKNOWN_ORIGIN: TaskOrigin = { bases: [], followsDefault: false };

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
