import type { CodedError } from '../config/errors.js';

export interface Screened {
  readonly gitDir: string;
  readonly head: string;
  /** Commits that the forge has. */
  readonly known: readonly string[];
  readonly base: string;
  readonly lfsFolders: readonly string[];
  readonly signal?: AbortSignal;
}

/** Decides whether commits may enter a mirror, where every task can read them and from where they are pushed. */
export abstract class Screen {
  /** Null when they may. */
  abstract objection(commits: Screened): Promise<CodedError | null>;
}
