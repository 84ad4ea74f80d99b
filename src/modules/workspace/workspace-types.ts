import type { Base } from '../mirror/base.js';
import type { RepositoryConfig, PoolConfig } from '../config/profile.js';
import type { AgentProcesses } from './copy/copy.js';

/** A file at `Workspace.runnerFileRevision`; null when there is none. Throws `file_too_large` past 1 MiB. */
export type ReadBaseFile = (path: string) => Promise<Buffer | null>;

/** What a runner file says of its `setup`. */
export interface SetupPlan {
  readonly command: string;
  readonly inputs?: readonly string[];
}

/** Answers the `setup` of a revision, or null when there is none that may run ahead of a task. */
export type ReadSetupPlan = (readBaseFile: ReadBaseFile) => Promise<SetupPlan | null>;

/** A `setup` that has run in a spare. */
export interface SetupRun {
  readonly commit: string;
  readonly ranAt: string;
  /** The first of the ports that it was given, and may have written down. */
  readonly port: number | null;
}

/** Where `setup` is to run ahead of a task. */
export interface SpareSite {
  /** Holds the home and temporary files of whatever runs in the spare. */
  readonly spare: string;
  readonly owner: string;
  readonly path: string;
  readonly sandbox: { readonly writable: readonly string[]; readonly readable: readonly string[] };
  /** The ports that it had before. */
  readonly port: number | null;
  readonly signal: AbortSignal;
}

/** A runner's wish for prepared spares of one repository. */
export interface SpareOrder extends Pick<
  AcquireRequest,
  'pool' | 'repository' | 'chooseNeighbours' | 'processes'
> {
  readonly setupAhead: ReadSetupPlan;
  /** Throws when it fails. Answers the first of its ports. */
  readonly runSetup: (command: string, site: SpareSite) => Promise<number | null>;
}

export interface AcquireRequest {
  readonly publicId: string;
  /** The repositories of the runner that asks, and `repository` is one of them. */
  readonly pool: PoolConfig;
  readonly repository: RepositoryConfig;
  /** The task's own base, as it came; it is validated here. */
  readonly baseBranch?: string | null;
  /** For a catalog: answers the keys of the neighbours. */
  readonly chooseNeighbours?: (readBaseFile: ReadBaseFile) => Promise<readonly string[]>;
  /** The `repositoryKey` of the task's last checkpoint, which another runner may have written. */
  readonly previousRepositoryKey?: string | null;
  /** Commits of the base that unfinished work was pushed on, perhaps by another runner. Asked only if one has pushed. */
  readonly earlierBases?: () => Promise<readonly string[]>;
  /** Whether the last attempt failed on the runner file or its `setup`. */
  readonly runnerFileFailed?: boolean;
  /** With this, the task may be given a prepared spare. */
  readonly setupAhead?: ReadSetupPlan;
  /** Whether its agent has a session to resume, which it can only in the folder that it had. */
  readonly resumesSession?: boolean;
  /** Runs the git filters that the copy defines. */
  readonly processes?: AgentProcesses;
  /** What `fetchBase` has begun for this request, since the task was claimed. */
  readonly baseFetch?: Promise<Base>;
  readonly signal?: AbortSignal;
}

export type BaseChoice = Pick<AcquireRequest, 'publicId' | 'repository' | 'baseBranch' | 'signal'>;

export interface PlacedNeighbour {
  /** Its submodule path, or its catalog key. */
  readonly name: string;
  readonly path: string;
  /** The revision that is really checked out. */
  readonly commit: string;
}

/** The data of the checkpoint `execution.workspace`. */
export type WorkspaceCheckpoint = {
  readonly workspaceKey: string;
  readonly branch: string;
  readonly baseCommit: string;
  readonly reused: boolean;
  readonly neighbours: Readonly<Record<string, string>>;
  readonly baseBranch?: string;
  readonly repositoryKey?: string;
  readonly baseRevision?: string;
  readonly conventionsRevision?: string;
  readonly agentsMdBase?: string | null;
};

/** Work that is committed and complete, and that the Control Plane has yet to accept. */
export interface FinishedCommit {
  readonly commit: string;
  /** Whether a push has been tried and could not reach the forge. */
  readonly pushOwed: boolean;
  /** What the runner gave to `push`, for the hand-in that follows. */
  readonly memo?: unknown;
}

export type ReleaseOutcome = 'succeeded' | 'kept';

export interface PoolMetrics {
  readonly spareHits: number;
  readonly spareMisses: number;
  readonly spares: number;
  readonly preparedSpares: number;
  readonly containers: number;
  readonly pushesOwed: number;
  readonly bytes: number;
  readonly freeBytes: number | null;
}

/** Where a task's branch stands, in the mirror and on the forge as it was last fetched. */
export interface BranchState {
  readonly tip: string;
  readonly base: string;
  readonly baseBranch: string | null;
  /** Whether the base is whichever branch the forge has as its default. */
  readonly followsDefault: boolean;
  readonly forkPoint: string;
  readonly forgeTip: string | null;
  /** Whether any of the branch's work is on the forge. */
  readonly isPublished: boolean;
  /** The tips of what the forge has. Commits that they reach are not outgoing. */
  readonly onForge: readonly string[];
  /** The tips of what a person has removed from the base. */
  readonly purged: readonly string[];
  /** Whether the forge has refused this work for what it holds, and has taken none since. */
  readonly refused: boolean;
  /** The messages that the daemon has given its own commits. */
  readonly ownMessages: readonly string[];
}

export interface CommitOptions {
  /** Why the work stopped. Makes it a work-in-progress commit. */
  readonly wip?: string;
  readonly signal?: AbortSignal;
}

export type Diffstat = { readonly files: number; readonly insertions: number; readonly deletions: number };

/** What the agent wrote that a commit does not hold, and where it is. */
export interface LeftOut {
  /** Ignored files, and files beside the copy (`../plan.md`); 50 at the most. */
  readonly leftOut: readonly string[];
  /** Refs of the mirror that now hold side branches and stashes. */
  readonly savedRefs: readonly string[];
  /** The last two, and anything else that the report should say, as sentences. */
  readonly notes: readonly string[];
}
