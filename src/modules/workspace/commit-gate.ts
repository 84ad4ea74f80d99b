import type { CodedError } from '../errors/errors.js';

export interface GatedCommits {
  readonly gitDir: string;
  readonly head: string;
  /** Commits that the forge has. */
  readonly known: readonly string[];
  readonly base: string;
  readonly lfsFolders: readonly string[];
  readonly signal?: AbortSignal;
}

/** Decides whether commits may enter a mirror, where every task can read them and from where they are pushed. */
export abstract class CommitGate {
  /** Null when they may. */
  abstract objection(commits: GatedCommits): Promise<CodedError | null>;
}
