import { mergeOrders } from '../../protocol/daemon-comments.js';
import type { MergeChecksReport } from '../../protocol/merge-checks.js';
import { few } from '../../workspace/workspace-errors.js';
import { MergeError } from './merge-error.js';
import type { MergeRequest } from './merge-request.js';
import type { Tips } from './merge-target.js';
import type { MergedCommit } from './merged-commit.js';

const CONFLICTS_NAMED = 20;

export type MergeOutput =
  | {
      readonly merged: true;
      readonly sha: string;
      readonly reason?: 'already_merged';
      readonly details?: string;
      readonly checks?: MergeChecksReport;
    }
  | {
      readonly merged: false;
      readonly reason: 'conflict' | 'branch_moved' | 'checks_failed';
      readonly details: string;
      readonly checks?: MergeChecksReport;
    };

export function merged(
  sha: string,
  { leftOut }: MergedCommit,
  { targetName }: Tips,
  { branch, target }: MergeRequest,
  checks: MergeChecksReport | null,
): MergeOutput {
  const details = [
    targetName !== target && `${target} is now called ${targetName}.`,
    leftOut &&
      `Commits that were removed from ${targetName}, up to ${leftOut.slice(0, 12)}, were left out. They are still on ${branch} until it is deleted.`,
  ].filter(Boolean);
  return {
    merged: true,
    sha,
    ...(details.length > 0 && { details: details.join(' ') }),
    ...(checks && { checks }),
  };
}

export function checksFailed(
  checks: MergeChecksReport,
  { targetName }: Tips,
  { branch }: MergeRequest,
): MergeOutput {
  const names = checks.results
    .filter(({ status, excused }) => status !== 'passed' && !excused)
    .map(({ name }) => name);
  const fix = mergeOrders(targetName, 'checks');
  const details = `${branch} merged into ${targetName} fails ${few(names, CONFLICTS_NAMED)}. ${fix}`;
  return { merged: false, reason: 'checks_failed', details, checks };
}

export function branchMoved(tips: Tips, { branch, commit }: MergeRequest): MergeOutput {
  const now = tips.branch ? `is now at ${tips.branch.slice(0, 12)}` : 'is gone from the forge';
  return {
    merged: false,
    reason: 'branch_moved',
    details: `${commit.slice(0, 12)} was approved, but ${branch} ${now}.`,
  };
}

/** Throws for a branch that has purged commits: only a rewrite mends it, and the daemon rewrites nothing published. */
export function conflict(
  { conflicts, leftOut }: MergedCommit,
  { targetName }: Tips,
  { branch }: MergeRequest,
): MergeOutput {
  const where = conflicts.length > 0 ? ` in ${few(conflicts, CONFLICTS_NAMED)}` : '';
  if (leftOut)
    throw new MergeError(
      'base_rewritten',
      `${branch} has commits that were removed from ${targetName}, and without them it conflicts${where}. Run \`git rebase --onto origin/${targetName} ${leftOut.slice(0, 12)} ${branch}\` and force-push the branch, or delete it on the forge to have the work done again. Then retry the task.`,
    );
  const fix = mergeOrders(targetName, 'conflict');
  return {
    merged: false,
    reason: 'conflict',
    details: `${branch} conflicts with ${targetName}${where}. ${fix}`,
  };
}

export function repeatsPurged(commit: string, { targetName }: Tips, { branch }: MergeRequest): MergeError {
  const id = commit.slice(0, 12);
  return new MergeError(
    'base_rewritten',
    `Commit ${id} of ${branch} repeats one that was removed from ${targetName}. Run \`git rebase --onto ${id}~ ${id} ${branch}\` and force-push the branch, or delete it on the forge to have the work done again. Then retry the task.`,
  );
}
