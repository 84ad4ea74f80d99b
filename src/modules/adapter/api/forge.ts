import type { ForgeApi } from './forge-api.js';

/** A kind of forge, such as `github`. It holds the calls alone: the server decides when to make them. */
export interface Forge {
  readonly name: string;
  /** The hosts that are known to run this forge. */
  readonly hosts?: readonly string[];
  /** Where the API of a site is. `site` ends with a slash, after the sub-path if it has one. */
  apiUrl(site: URL): string;
  /** Whether a repository's path may have more parts than `owner/name`. If not, further parts belong to the site. */
  readonly nestedGroups?: boolean;
  /** Whether the API at `api.url` is this forge's. Asked when the host is not a known one and no forge is set. */
  detect?(api: ForgeApi): Promise<boolean>;
  /** Makes no call. `path` is such as `owner/name`. */
  open(api: ForgeApi, path: string): ForgeRepository | Promise<ForgeRepository>;
  /** Whether a webhook's request comes from someone who knows `secret`. */
  verifyWebhook?(delivery: WebhookDelivery, secret: string): boolean;
  /** Trades an app's key for a short-lived token to the repository at `path`. */
  appToken?(api: ForgeApi, path: string, app: ForgeApp): Promise<AppToken>;
}

/** The calls on one repository. Each throws a `ForgeFailure` when the forge gives no answer, or refuses. */
export type ForgeRepository = AccessCalls & IssueCalls & CommentCalls & PullRequestCalls & CheckCalls;

export interface AccessCalls {
  /** Whose token it is. */
  self(): Promise<ForgeUser>;
  access(): Promise<ForgeAccess>;
  /** Whether the token's own pushes to the branch would be refused. */
  isProtected(branch: string): Promise<boolean>;
  /** False for an account that the forge does not know. */
  mayWrite(user: ForgeUser): Promise<boolean>;
}

export interface IssueCalls {
  /** The open issues that have the label. */
  labelledIssues(label: string): Promise<ForgeIssue[]>;
  issue(number: number): Promise<ForgeIssue>;
  /** The last time that the label was added. */
  labelling(number: number, label: string): Promise<IssueEvent | null>;
  /** The last change of the issue's title or text, as far as the forge tells. */
  lastEdit(number: number): Promise<IssueEvent | null>;
}

export interface CommentCalls {
  /** All that was said, oldest first. On a pull request that includes submitted reviews and their inline comments. */
  comments(thread: Thread): Promise<ForgeComment[]>;
  /** Answers the new comment's id. */
  addComment(thread: Thread, body: string): Promise<string>;
  editComment(thread: Thread, id: string, body: string): Promise<void>;
}

export interface PullRequestCalls {
  /** The pull requests, in any state, that changed at `since` or later. While none did, this is one request. */
  changedPullRequests(since: Date): Promise<PullRequestChange[]>;
  /** The open pull request from this repository's own branch, or else the newest closed one. */
  findPullRequest(branch: string): Promise<PullRequest | null>;
  pullRequest(number: number): Promise<PullRequest>;
  /** Where the forge has no drafts, it opens an ordinary one. */
  openPullRequest(branch: string, content: PullRequestContent): Promise<PullRequest>;
  updatePullRequest(number: number, content: PullRequestContent): Promise<void>;
  closePullRequest(number: number): Promise<void>;
  /** The text that the forge would offer for a new pull request. */
  pullRequestTemplate(): Promise<string | null>;
  /** Never merges another commit than `request.commit`, now or later. */
  merge(number: number, request: MergeRequest): Promise<MergeOutcome>;
  /** Takes it out of the merge queue, and turns auto-merge off, whoever set them. Does nothing if neither is set. */
  cancelMerge?(number: number): Promise<void>;
}

export interface CheckCalls {
  /** The newest result of each CI job on the pull request's head. A job that is allowed to fail is left out. */
  checks(pullRequest: Pick<PullRequest, 'number' | 'head'>): Promise<ForgeCheck[]>;
  /** The end of the job's log; null where the token cannot read one. */
  checkLog(check: ForgeCheck): Promise<string | null>;
}

export interface ForgeUser {
  readonly id: string;
  readonly login: string;
  readonly bot: boolean;
}

export interface ForgeAccess {
  readonly defaultBranch: string;
  /** Each right that the token is known to lack, as a sentence with the fix. */
  readonly problems: readonly string[];
}

export interface ForgeIssue {
  readonly number: number;
  readonly url: string;
  readonly title: string;
  readonly body: string;
  readonly author: ForgeUser;
  readonly open: boolean;
  readonly labels: readonly string[];
  /** Moves with every comment, too. */
  readonly updatedAt: Date;
}

export interface IssueEvent {
  readonly id: string;
  readonly user: ForgeUser;
  readonly at: Date;
}

export interface Thread {
  readonly kind: 'issue' | 'pull_request';
  readonly number: number;
}

export interface ForgeComment {
  /** Unique in its thread. Ids do not grow in order: a review that was long pending appears with an old one. */
  readonly id: string;
  readonly user: ForgeUser;
  readonly body: string;
  readonly createdAt: Date;
  readonly updatedAt: Date;
  /** Set for a review that asks for changes. Its body may be empty. */
  readonly requestsChanges?: boolean;
  readonly position?: CommentPosition;
}

export interface CommentPosition {
  readonly path: string;
  /** Null for a comment on the whole file. */
  readonly line: number | null;
  /** Whether `line` counts in the file as it was or as it is now. */
  readonly side: 'old' | 'new';
  /** The end of the diff's hunk, down to that line. */
  readonly code?: string;
}

export interface PullRequestChange {
  readonly number: number;
  readonly updatedAt: Date;
}

export interface PullRequestContent {
  readonly base: string;
  readonly title: string;
  readonly body: string;
  readonly draft: boolean;
}

export interface PullRequest extends PullRequestContent, PullRequestChange {
  readonly url: string;
  readonly state: 'open' | 'merged' | 'closed';
  /** The commit at the tip of its branch. */
  readonly head: string;
  /** Null where the forge does not say, or not yet. */
  readonly conflicts: boolean | null;
  /** Where the change landed, once it is merged. */
  readonly mergeCommit: string | null;
}

export interface ForgeCheck {
  /** Differs for each run of the job. */
  readonly id: string;
  readonly name: string;
  readonly state: 'pending' | 'passed' | 'failed';
  readonly description: string;
  readonly url: string | null;
  /** The commit that was checked. */
  readonly commit: string;
}

export interface MergeRequest {
  readonly commit: string;
  readonly method: 'merge' | 'squash' | 'rebase';
  /** Of the commit that the forge writes. */
  readonly title: string;
  readonly message: string;
}

export type MergeOutcome =
  /** `queued`: the forge will merge that commit when its turn comes, and the pull request's state tells. */
  | { readonly status: 'merged' | 'queued' | 'head_moved' }
  /** The forge's rules are not met yet, in its own words. */
  | { readonly status: 'blocked'; readonly reason: string };

export interface WebhookDelivery {
  /** With names in lower case. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body: Buffer;
}

export interface ForgeApp {
  readonly id: string;
  readonly privateKey: string;
}

export interface AppToken {
  readonly token: string;
  readonly expiresAt: Date;
  /** The account under which the token acts. */
  readonly user: ForgeUser;
}
