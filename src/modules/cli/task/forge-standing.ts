import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import { SettingsError } from '../../errors/errors.js';
import type { ForgeStanding, ImportIssueBody } from '../../protocol/ext.js';
import type { Task } from '../../protocol/tasks.js';

export async function importIssue(client: ControlPlaneClient, body: ImportIssueBody): Promise<Task> {
  const task = await client.ext<Task>('POST', '/tasks:import', body).catch(ifNotFound);
  if (task) return task;
  throw new SettingsError('--issue needs the built-in server, started with FORGE_TOKEN and the repository.');
}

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
