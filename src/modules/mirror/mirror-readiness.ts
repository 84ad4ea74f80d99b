import type { Readiness } from '../config/readiness.js';
import { addressOf, isBroken, type MirrorEntry } from './mirror-entry.js';
import type { Remote } from './remote.js';

/** A task can wait for a first clone that takes no longer than this. */
const SLOW_CLONE_MS = 20_000;

/**
 * A runner takes no work while a mirror that every task needs is unusable, or while all its repositories are
 * refused. One repository of a catalog does not hold up the others; one that is not opened yet has no entry.
 */
export function mirrorReadiness(
  all: readonly MirrorEntry[],
  required: readonly MirrorEntry[],
  repositories: readonly (MirrorEntry | undefined)[],
): Readiness {
  const [refused] = repositories.every((entry) => entry?.mirror?.forge?.refusal) ? repositories : [];
  const cause = [...required, ...(refused ? [refused] : [])].map(obstacleOf).find(Boolean);
  return { ready: !cause, ...(cause && { cause }), details: { mirrors: all.map(detailsOf) } };
}

/** Why no task can run on the mirror. */
function obstacleOf(entry: MirrorEntry): string | null {
  const { source, mirror, failure = 'Its folder has gone.' } = entry;
  const { name } = addressOf(source);
  if (isBroken(entry))
    return `There is no usable mirror of ${name}. ${failure} Check its address, and that this machine reaches it; the runner keeps trying.`;
  if (!entry.opened && Date.now() - entry.begunAt > SLOW_CLONE_MS)
    return `The first clone of ${name} is still running. Unless the repository is large, check that this machine reaches its forge.`;
  return mirror?.forge?.refusal ? `${name}: ${mirror.forge.refusal}` : null;
}

function detailsOf(entry: MirrorEntry): Record<string, unknown> {
  const forge = entry.mirror?.forge;
  const cause = obstacleOf(entry);
  return {
    name: addressOf(entry.source).name,
    valid: entry.mirror !== undefined && !isBroken(entry),
    lastFetchAgeSeconds: forge?.lastFetchAt ? Math.round((Date.now() - forge.lastFetchAt) / 1000) : null,
    forge: forge ? forgeState(forge) : 'none',
    ...(cause && { cause }),
  };
}

function forgeState({ refusal, lastFailure, lastFetchAt }: Remote): string {
  if (refusal) return 'refused';
  if (lastFailure) return 'unreachable';
  return lastFetchAt ? 'reachable' : 'untried';
}
