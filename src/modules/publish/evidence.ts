import type { CommitOptions, Diffstat, LeftOut } from '../workspace/workspace-types.js';

export interface CommitRequest extends CommitOptions {
  readonly title: string;
}

export interface Evidence extends LeftOut {
  /** Null when the branch holds nothing beyond its fork point. */
  readonly head: string | null;
  readonly wip: boolean;
  /** Against the base. */
  readonly diffstat: Diffstat;
  /** Why the forge could not be read for this commit, which is then not pushed. */
  readonly forgeUnread: Error | null;
}

export interface PushRequest {
  /** Awaited just before the push. What it throws is passed on, and nothing is pushed. */
  readonly confirm: () => Promise<void>;
  /** Any JSON value. It is stored until the work is handed in. */
  readonly memo?: unknown;
  readonly signal?: AbortSignal;
}

export type PushOutcome =
  | { readonly status: 'published' | 'no_remote' | 'no_changes' }
  /** The forge was not reached, or the hook deferred. */
  | { readonly status: 'unreachable'; readonly message: string }
  | {
      readonly status: 'diverged' | 'refused';
      readonly code: 'push_diverged' | 'push_refused' | 'publish_target_rejected';
      readonly message: string;
    };

export interface CommitArtifact {
  readonly type: 'commit';
  readonly name: string;
  readonly uri: string;
  readonly metadata: Readonly<Record<string, unknown>>;
}

export type Publication = PushOutcome & {
  readonly published: boolean;
  /** The data of the second `execution.workspace` checkpoint. */
  readonly checkpoint: Readonly<Record<string, unknown>>;
  /** Null for no changes and for work in progress. */
  readonly artifact: CommitArtifact | null;
};
