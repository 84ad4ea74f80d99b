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
  /** Commits of the base that unfinished work was pushed on, perhaps by another runner. Asked only if one has pushed. */
  readonly earlierBases?: () => Promise<readonly string[]>;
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
