import type { Readiness } from '../config/readiness.js';
import type { Remote } from './remote.js';

export interface MirrorState {
  readonly name: string;
  readonly valid: boolean;
  readonly forge: Remote | null;
  /** Why no task can run on it. */
  readonly obstacle: string | null;
}

/** `blocking` is the mirror that keeps the runner from taking work, if one does. */
export function mirrorReadiness(
  states: readonly MirrorState[],
  blocking: MirrorState | undefined,
): Readiness {
  const mirrors = states.map(({ name, valid, forge, obstacle }) => ({
    name,
    valid,
    lastFetchAgeSeconds: forge?.lastFetchAt ? Math.round((Date.now() - forge.lastFetchAt) / 1000) : null,
    forge: forge ? forgeState(forge) : 'none',
    ...(obstacle && { cause: obstacle }),
  }));
  return { ready: !blocking, ...(blocking?.obstacle && { cause: blocking.obstacle }), details: { mirrors } };
}

function forgeState({ refusal, lastFailure, lastFetchAt }: Remote): string {
  if (refusal) return 'refused';
  if (lastFailure) return 'unreachable';
  return lastFetchAt ? 'reachable' : 'untried';
}
