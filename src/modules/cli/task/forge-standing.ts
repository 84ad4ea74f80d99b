import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import type { ForgeStanding } from '../../protocol/ext.js';

/** Null for a task with no issue and no pull request, and on a server that follows no forge. */
export function readForgeStanding(client: ControlPlaneClient, taskId: string): Promise<ForgeStanding | null> {
  return client.ext<ForgeStanding>('GET', path`/tasks/${taskId}/forge`).catch(ifNotFound);
}

export function forgeRows(standing: ForgeStanding | null): string[][] {
  if (!standing) return [];
  const { issue, pullRequest, ci, wait } = standing;
  const state = pullRequest?.state === 'open' && pullRequest.draft ? 'draft' : pullRequest?.state;
  return [
    ['Issue', issue?.url ?? ''],
    ['Pull request', pullRequest ? `${pullRequest.url} (${state})` : ''],
    ['CI', ci?.state === 'failed' ? `FAILED (${ci.failed.join(', ')})` : (ci?.state ?? '')],
    ['Forge', wait ?? ''],
  ];
}
