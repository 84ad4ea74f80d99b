import type { Front } from './front.js';

/** `maintainer` and `reviewer` may write. `stranger` may read and comment. */
export type Person = 'maintainer' | 'reviewer' | 'stranger';

export type Place = { kind: 'issue' | 'pull_request'; number: number };

export interface Review {
  verdict: 'approve' | 'request_changes' | 'comment';
  body?: string;
  inline?: { path: string; line: number; body: string }[];
}

export interface SeenPullRequest {
  number: number;
  /** Without the forge's mark for a draft. */
  title: string;
  body: string;
  draft: boolean;
  state: 'open' | 'merged' | 'closed';
  branch: string;
  head: string;
}

/** One repository as people use it. Unless told otherwise, the maintainer acts. */
export interface TestRepository {
  /** What `--repo` takes. */
  url: string;
  /** A person's clone. `commit` changes its checked-out branch, and pushes it. */
  checkout: string;
  commit(changes: Record<string, string | null>): string;
  tip(branch: string): string | null;
  /** From then on `main` takes pull requests alone, with that many approvals and, if named, that check green. */
  protect(rules?: { approvals?: number; check?: string }): Promise<void>;

  openIssue(title: string, body: string, by?: Person): Promise<{ number: number; url: string }>;
  editIssue(number: number, change: { title?: string; body?: string }, by?: Person): Promise<void>;
  /** A stranger can label only on the fakes, as someone with the triage role can. */
  label(number: number, label: string, by?: Person): Promise<void>;
  unlabel(number: number, label: string): Promise<void>;
  close(place: Place): Promise<void>;
  reopen(place: Place): Promise<void>;
  isOpen(issue: number): Promise<boolean>;
  comment(place: Place, body: string, by?: Person): Promise<void>;
  /** The conversation, without reviews. */
  comments(place: Place): Promise<{ id: string; login: string; body: string }[]>;
  deleteComment(place: Place, id: string): Promise<void>;

  /** Oldest first. */
  pullRequests(): Promise<SeenPullRequest[]>;
  openPullRequest(branch: string, title: string): Promise<number>;
  review(number: number, review: Review, by?: Person): Promise<void>;
  merge(number: number, method: 'merge' | 'squash' | 'rebase'): Promise<void>;
  /** What a CI service outside the forge reports. It has no log. */
  setStatus(
    commit: string,
    name: string,
    state: 'pending' | 'success' | 'failure',
    description?: string,
  ): Promise<void>;
  /** The forge's own CI runs the job `test` on a pull request's head. The repository needs the option `ci`. */
  runJob(commit: string, result: { passed: boolean; log: string }): Promise<void>;
}

export interface RepositoryOptions {
  files?: Record<string, string>;
  ci?: boolean;
  /** On Gitea, only an owner can read a job's log. Default: the bot. */
  owner?: 'bot' | 'maintainer';
}

/** A forge on loopback, with git over HTTP. The caller must `stop` it. */
export interface TestForge {
  kind: 'github' | 'gitlab' | 'gitea';
  /** The login and the token that the product gets. */
  bot: string;
  token: string;
  /** All that the product sends passes through this; what people do does not. */
  front: Front;
  /** Each request or answer that broke the forge's description. A test expects none. */
  violations: string[];
  createRepository(options?: RepositoryOptions): Promise<TestRepository>;
  stop(): Promise<void>;
}
