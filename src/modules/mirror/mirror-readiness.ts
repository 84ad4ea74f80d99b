import type { Readiness } from '../config/readiness.js';
import { addressOf, isBroken, type MirrorEntry } from './mirror-entry.js';
import type { Remote } from './remote.js';

/**
 * A runner takes no work while a mirror that every task needs is unusable, or while none of its repositories is usable.
 * One repository of a catalog does not hold up the others; one that is not opened yet has no entry.
 */
export function mirrorReadiness(
  all: readonly MirrorEntry[],
  required: readonly MirrorEntry[],
  repositories: readonly (MirrorEntry | undefined)[],
): Readiness {
  const faulty = repositories.flatMap((entry) => (entry && obstacleOf(entry) ? entry : []));
  const missing = required.filter(obstacleOf);
  // Of those that are all needed the worst counts, and of those that stand in for each other the best.
  const worst = missing.find((entry) => !isCloning(entry)) ?? missing[0];
  const best = faulty.length === repositories.length ? (faulty.find(isCloning) ?? faulty[0]) : undefined;
  const entry = worst ?? best;
  const mirrors = all.map(detailsOf);
  if (!entry) return { ready: true, details: { mirrors } };
  const cloningSeconds = Math.round((Date.now() - entry.begunAt) / 1000);
  const details = isCloning(entry) ? { mirrors, cloningSeconds } : { mirrors };
  return { ready: false, cause: obstacleOf(entry) ?? undefined, details };
}

function isCloning(entry: MirrorEntry): boolean {
  return !entry.opened && !isBroken(entry);
}

/** Why no task can run on the mirror. */
function obstacleOf(entry: MirrorEntry): string | null {
  const { source, mirror, failure = 'Its folder has gone.' } = entry;
  const { name } = addressOf(source);
  if (isBroken(entry))
    return `There is no usable mirror of ${name}. ${failure} Check its address, and that this machine reaches it; the runner keeps trying.`;
  if (isCloning(entry))
    return `The first clone of ${name} is still running. If it goes on and the repository is not large, check that this machine reaches its forge.`;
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
