import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../../config/settings.js';
import type { ForgeStanding } from '../../protocol/ext.js';
import { isUndescribed } from '../../server/forge/links.js';
import { forgeStanding } from '../../server/forge/standing.js';
import type { Database } from '../../server/store/database.js';

const PATIENCE_MS = 60_000;
/** Time for the outbox to try three times more. */
const PATIENCE_AFTER_FAILURE_MS = 10_000;
const POLL_MS = 100;

export interface PullRequestResult {
  readonly forge: ForgeStanding | null;
  /** Whether the work is still without its pull request. */
  readonly isOwed: boolean;
}

/** Waits while the outbox opens or updates the pull request. Another server of this data folder may be the one to do it. */
export async function awaitPullRequest(
  database: Database,
  taskId: string,
  settings: Settings,
): Promise<PullRequestResult> {
  if (!settings.forge.pullRequests) return { forge: null, isOwed: false };
  for (let deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
    const uow = database.view();
    const link = await uow.forgeLinks.find(taskId);
    const isOwed = link !== undefined && isUndescribed(link);
    if (link?.problem) deadline = Math.min(deadline, Date.now() + PATIENCE_AFTER_FAILURE_MS);
    if (!isOwed || Date.now() >= deadline)
      return { forge: await forgeStanding(uow, await uow.tasks.get(taskId)), isOwed };
  }
}
