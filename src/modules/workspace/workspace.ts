import type { RepositoryConfig, PoolConfig } from '../config/profile.js';
import type { AgentProcesses } from './copy/copy.js';

/** A file at `Workspace.runnerFileRevision`; null when there is none. Throws `file_too_large` past 1 MiB. */
export type ReadBaseFile = (path: string) => Promise<Buffer | null>;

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
  /** Whether the last attempt failed on the runner file or its `setup`. */
  readonly runnerFileFailed?: boolean;
  /** Runs the git filters that the copy defines. */
  readonly processes?: AgentProcesses;
  readonly signal?: AbortSignal;
}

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

/** A task's copy, locked for one run. */
export interface Workspace {
  readonly publicId: string;
  readonly repository: RepositoryConfig;
  /** The copy. */
  readonly path: string;
  /** The folder that holds the copy and its neighbours. */
  readonly taskFolder: string;
  readonly branch: string;
  /** The branch's tip when the run began. */
  readonly baseCommit: string;
  /** Where the branch left its base. */
  readonly forkPoint: string;
  /** Null when the base is a tag or a commit. */
  readonly baseBranch: string | null;
  /** Whether an earlier attempt's copy was found on disk. */
  readonly reused: boolean;
  readonly neighbours: readonly PlacedNeighbour[];
  /** Sentences for the prompt and the report, such as a stale base. No host paths. */
  readonly notes: readonly string[];
  /** What a sandbox must show. The read-only paths are the mirrors' object folders. */
  readonly sandbox: { readonly writable: readonly string[]; readonly readable: readonly string[] };
  readonly checkpoint: WorkspaceCheckpoint;
  /** When set, push and hand in without running the agent again. */
  readonly finished: FinishedCommit | null;
  /** The fork point or, once its runner file has failed, the base. No agent wrote either. */
  readonly runnerFileRevision: string;
  readonly readBaseFile: ReadBaseFile;
}

export type ReleaseOutcome = 'succeeded' | 'kept';

export interface PoolMetrics {
  readonly spareHits: number;
  readonly spareMisses: number;
  readonly spares: number;
  readonly containers: number;
  readonly pushesOwed: number;
  readonly bytes: number;
  readonly freeBytes: number | null;
}
