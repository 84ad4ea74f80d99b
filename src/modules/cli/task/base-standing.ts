import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { plural } from '../../logging/plain-text.js';
import type { Artifact } from '../../protocol/artifacts.js';
import type { BaseStanding } from '../../protocol/ext.js';

/** The server asks the forge, and a slow one may not hold up the rest. */
const WAIT_MS = 10_000;
const CONFLICTS_NAMED = 5;

/** Null when the server cannot tell, as Taimen cannot. */
export function readBaseStanding(client: ControlPlaneClient, commit: Artifact): Promise<BaseStanding | null> {
  const options = { retry: false, signal: AbortSignal.timeout(WAIT_MS) } as const;
  return client
    .ext<BaseStanding>('GET', `/console/diffs/${commit.id}/base`, undefined, options)
    .catch(() => null);
}

export function describeBaseStanding(standing: BaseStanding | null): string {
  if (!standing || !(standing.behind > 0 || standing.rewritten)) return '';
  const { branch, behind, conflicts, rewritten, stale } = standing;
  const rest = (conflicts?.length ?? 0) - CONFLICTS_NAMED;
  const files = conflicts?.length ? ` in ${conflicts.slice(0, CONFLICTS_NAMED).join(', ')}` : '';
  return [
    `${branch ?? 'the base'} ${rewritten ? 'was rewritten, and ' : ''}is ${plural(behind, 'commit')} ahead`,
    conflicts ? `, and conflicts${files}${rest > 0 ? ` and ${rest} more` : ''}` : ', with no conflict',
    stale ? ' (as last fetched)' : '',
    rewritten
      ? '. Approving here leaves the removed commits out; a merge on the forge would bring them back'
      : '',
  ].join('');
}
