import type { PullRequest, Thread } from '../../adapter/api/forge.js';
import type { CiState } from '../../protocol/ext.js';

/** What ties one task to a forge. It has the task's id, and is changed under the task's lock. */
export interface ForgeLink {
  id: string;
  /** The key of a `FollowedRepository`. */
  repository: string;
  /** False once the task has ended and no pull request of it is open. */
  active: boolean;
  issue: LinkedIssue | null;
  /** The newest work that belongs in a pull request. */
  handIn: HandIn | null;
  /** The run whose work the pull request's text describes. */
  describedRunId: string | null;
  /** As last seen. */
  pullRequest: LinkedPullRequest | null;
  ci: {
    head: string;
    state: CiState;
    failed: string[];
    digest: string;
    changedAt: string;
    readAt: string;
  } | null;
  /** Whether the head conflicts with the base. */
  conflicts: boolean;
  /** The newest commit of the branch that a person has removed from the base. A merge would bring it back. */
  purged: string | null;
  /** The comments, failed jobs and conflicts that have been dealt with. */
  seen: string[];
  /** Comments that no run has read. `asked` is set if one calls for an attempt, and `byPerson` unless all are bots'. */
  unread: { afterAttempt: number; asked: boolean; byPerson: boolean } | null;
  /** The attempts in a row that no person asked for, and the time of the last. */
  rounds: { count: number; at: string } | null;
  /** Why the newest comment that was meant for the agent did not reach it. */
  ignored: string | null;
  /** Why the forge has not merged the approved commit. */
  mergeWait: { attemptId: string; reason: string; tries: number } | null;
  /** The last attempt after whose end the forge was told not to merge. */
  mergeCancelledFor?: string;
  /** The last call that failed, until it works. */
  problem: string | null;
  /** Whether the branch of a merged pull request is still to be deleted, and the tip that was seen before the merge. */
  mergedTip: string | null;
}

export interface LinkedIssue {
  number: number;
  url: string;
  /** Null for a task that was added by hand. */
  label: string | null;
  /** Of the title and the text that the task was given. */
  digest: string;
  edited: boolean;
  /** It is closed, or has lost the label. */
  withdrawn: boolean;
}

export interface HandIn {
  runId: string;
  branch: string;
  base: string;
  commit: string;
  /** Commits that the base has had. Git alone cannot tell them from the task's own once the base is rewritten. */
  formerBases: readonly string[];
}

export type LinkedPullRequest = Pick<PullRequest, 'number' | 'url' | 'state' | 'head' | 'base' | 'draft'>;

/** The claim on an issue, which outlives its tasks: one labelling gives one task. */
export interface IssueClaim {
  /** `<repository>#<number>`. */
  id: string;
  labellingId: string | null;
  taskId: string | null;
}

/** Where the polling of one repository stands. */
export interface ForgeCursor {
  /** The repository's key. */
  id: string;
  round: number;
  polledAt: string | null;
  /** Set by a webhook. */
  wokenAt: string | null;
  /** The end of a rate limit, which binds every server. */
  pausedUntil: string | null;
  /** Why the last poll failed. */
  problem: string | null;
  /** Pull requests that changed before this are dealt with. It is a time of the forge's clock. */
  since: string;
  /** By number, when each was last changed. */
  seen: Record<Thread['kind'], Record<string, string>>;
  /** The tips of the branches that pull requests are to be merged into. */
  bases: Record<string, string>;
}
