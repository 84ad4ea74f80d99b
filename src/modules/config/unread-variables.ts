import { distance } from 'fastest-levenshtein';
import { DECLARATIONS, type Declaration } from './declarations.js';
import type { Environment } from './settings.js';

/** `--settings` sets it. */
const UNDECLARED = ['CONTROL_PLANE_SETTINGS_FILE'];
const OURS = /^CONTROL_?PLANE_/i;
/** Kubernetes sets these for a Service whose name starts with control-plane. */
const SERVICE_LINK = /_SERVICE_(HOST|PORT)(_|$)|_PORT_\d+_(TCP|UDP)/;

export interface UnreadVariable {
  readonly name: string;
  readonly nearest: string;
  /** So near that it is hardly a name of its own. */
  readonly isTypo: boolean;
}

/** Leaving out `AGENT_`, or adding it, is the commonest slip. */
const stemOf = (name: string): string => name.toUpperCase().replace(/^CONTROL_?PLANE_(AGENT_)?/, '');

function withNearest(name: string, known: readonly string[]): UnreadVariable {
  const stem = stemOf(name);
  const ending = (text: string): string | undefined => text.split('_').at(-1);
  const ranked = known.map((other) => {
    const edits = distance(stem, stemOf(other));
    const share = edits / Math.max(stem.length, stemOf(other).length);
    return {
      other,
      edits,
      rank: share + (ending(other) === ending(stem) ? 0 : 0.1) + (other.includes(`_${stem[0]}`) ? 0 : 0.1),
    };
  });
  const best = ranked.reduce((least, each) => (each.rank < least.rank ? each : least));
  return { name, nearest: best.other, isTypo: best.edits <= 2 };
}

/** The variables that look like settings, and are neither declared nor among `others`. Each would leave a default in force. */
export function unreadVariables(environment: Environment, others: readonly string[]): UnreadVariable[] {
  const declared = Object.values(DECLARATIONS)
    .flatMap((topic) => Object.values<Declaration<unknown>>(topic))
    .map(({ variable }) => variable);
  const known = [...declared, ...UNDECLARED, ...others];
  const isLink = (name: string): boolean =>
    SERVICE_LINK.test(name) || !!environment[name]?.startsWith('tcp://');
  return Object.keys(environment)
    .filter(
      (name) => OURS.test(name) && environment[name] !== undefined && !known.includes(name) && !isLink(name),
    )
    .map((name) => withNearest(name, known));
}
