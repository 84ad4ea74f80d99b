import type { ForgeStanding } from '../../protocol/ext.js';
import { pick } from '../http/json.js';
import type { StoredTask, StoredVerification } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { awaitsForgeMerge, isUndescribed, openAttempt } from './links.js';
import type { ForgeLink } from './records.js';

/** Only a rewrite mends such a branch, and the daemon rewrites nothing published. */
export function purgeWarning({ purged, handIn }: ForgeLink): string | null {
  if (!purged || !handIn) return null;
  const { base, branch } = handIn;
  return `The branch has commits that were removed from ${base}, and a merge would bring them back. Run \`git rebase --onto origin/${base} ${purged.slice(0, 12)} ${branch}\` and force-push the branch. This pull request stays closed, and a new one is opened then.`;
}

/** What stands between work under review and its merge, other than the review itself. */
export function obstacleOf(link: ForgeLink, attempt: StoredVerification | undefined): string | null {
  const { pullRequest, mergeWait, conflicts, ci } = link;
  if (link.purged && link.active) return purgeWarning(link);
  if (!attempt || pullRequest?.state !== 'open') return null;
  if (awaitsForgeMerge(attempt) && mergeWait?.attemptId === attempt.id) return mergeWait.reason;
  if (conflicts) return `The pull request conflicts with ${pullRequest.base}.`;
  return ci?.state === 'failed' ? `CI has failed: ${ci.failed.join(', ')}.` : null;
}

function nextStep(link: ForgeLink, attempt: StoredVerification | undefined): string | null {
  if (!attempt || !link.handIn) return null;
  if (link.pullRequest?.state !== 'open')
    return isUndescribed(link) ? 'The pull request is being opened.' : null;
  return awaitsForgeMerge(attempt)
    ? 'The forge is being asked to merge it.'
    : 'It waits for a review and a merge.';
}

/** What the console and `task show` say of a task's issue and pull request. */
export async function forgeStanding(uow: UnitOfWork, task: StoredTask): Promise<ForgeStanding | null> {
  const link = await uow.forgeLinks.find(task.id);
  if (!link) return null;
  const { issue, pullRequest, ci } = link;
  const attempt = await openAttempt(uow, task);
  const outage = link.active ? (await uow.forgeCursors.find(link.repository))?.problem : null;
  return {
    issue: issue && pick(issue, 'number', 'url'),
    pullRequest: pullRequest && pick(pullRequest, 'number', 'url', 'state', 'draft'),
    ci: ci && pick(ci, 'state', 'failed'),
    wait: link.problem ?? outage ?? obstacleOf(link, attempt) ?? nextStep(link, attempt),
  };
}
