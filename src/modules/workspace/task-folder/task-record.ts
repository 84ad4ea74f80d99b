import type { StoredMirror } from '../pool-layout.js';
import type { FinishedCommit } from '../workspace-types.js';
import type { RemovedHistory } from './removed-history.js';

/** A change to a copy's files that has been decided. It is applied again until it has been applied whole. */
export interface Restore {
  readonly tree: string;
  /** Where the branch goes with it, if it moves. */
  readonly head: string | null;
  /** A commit of the agent's that the gate holds, and whose changes are in `tree`. */
  readonly replaces?: string;
}

/** What the pool remembers of a task. The mirror has every commit that is named here, `superseded` apart. */
export interface TaskRecord extends Partial<RemovedHistory> {
  readonly repositoryKey: string | null;
  readonly mirror: StoredMirror;
  /** The base as the task or the settings name it; null when that is not known. */
  readonly requestedBase: string | null;
  readonly baseBranch: string | null;
  /** The base's tip when it was last fetched. */
  readonly base: string;
  readonly forkPoint: string;
  /** The task branch in the mirror. */
  readonly tip: string;
  /** The task branch on the forge when it was last seen. */
  readonly forgeTip: string | null;
  /** The newest commit of the forge's task branch that `tip` contains. Later work must descend from it. */
  readonly published: string | null;
  /** Commits that the private repositories may point at, and that need no saving. */
  readonly safe: readonly string[];
  /** Commits of the agent's for which the branch has others: signed, squashed or carried over. */
  readonly superseded: readonly string[];
  /** The mirror's refs that hold this task's side work. */
  readonly savedRefs: readonly string[];
  /** What became of work that was built on removed commits. Each prompt says it, until work is published. */
  readonly notices?: readonly string[];
  readonly lastUsedAt: number;
  readonly finished: FinishedCommit | null;
  readonly hold: { readonly code: string; readonly message: string } | null;
  /** Whether the gate has held this work since it was last committed. */
  readonly gated: boolean;
  /** Whether the forge has refused this work for what it holds, and has taken none since. */
  readonly refused?: boolean;
  /** The messages that the daemon has given its own commits, so that they can follow a new template. */
  readonly ownMessages?: readonly string[];
  readonly restore: Restore | null;
  /** The runner file at the fork point has failed, so the base's is read in its place. */
  readonly usesBaseRunnerFile?: boolean;
  /** The prepared spare that its last copy was in. */
  readonly spare?: string;
  /** The tracked files that `setup` changes without any work of the task's, with what it made of them. */
  readonly setupBaseline?: { readonly revision: string; readonly files: Readonly<Record<string, string>> };
}

type Origin = Pick<
  TaskRecord,
  'repositoryKey' | 'mirror' | 'requestedBase' | 'baseBranch' | 'base' | 'forkPoint' | 'tip'
>;

export function newRecord(origin: Origin): TaskRecord {
  const lists = { safe: [], superseded: [], savedRefs: [], purged: [], dropped: [] };
  return {
    ...origin,
    ...lists,
    forgeTip: null,
    published: null,
    lastUsedAt: Date.now(),
    finished: null,
    hold: null,
    gated: false,
    restore: null,
  };
}

/** The commits that the forge has, and that the gate therefore passes over. */
export function onForge({ base, forkPoint, forgeTip, purged }: TaskRecord): string[] {
  return [...new Set([base, purged?.includes(forkPoint) ? base : forkPoint, forgeTip ?? base])];
}
