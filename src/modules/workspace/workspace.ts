import type { RepositoryConfig } from '../config/profile.js';
import type { CodedError } from '../errors/errors.js';
import { namesIn } from '../git/plain-file.js';
import type { Mirror } from '../mirror/mirror.js';
import {
  baseFileReader,
  branchStateOf,
  checkpointOf,
  neighboursOf,
  runnerFileRevision,
} from './describe-workspace.js';
import type { TaskFolder } from './task-folder/task-folder.js';
import type {
  BranchState,
  FinishedCommit,
  PlacedNeighbour,
  ReadBaseFile,
  SetupRun,
  WorkspaceCheckpoint,
} from './workspace-types.js';

/** What was found out while the task folder was prepared. */
export interface Prepared {
  readonly repository: RepositoryConfig;
  readonly reused: boolean;
  readonly notes: readonly string[];
  readonly maySquash: boolean;
  readonly agentsMdBase: string | null;
  readonly setupAhead: SetupRun | null;
}

/** A task's copy, locked for one run. Its fields are as the run began, and its methods record what becomes of the work. */
export class Workspace {
  readonly publicId: string;
  readonly repository: RepositoryConfig;
  /** The copy. */
  readonly path: string;
  /** The folder that holds the copy and its neighbours. */
  readonly folder: string;
  /** The prepared spare that the copy came from. */
  readonly spare: string | null;
  readonly branch: string;
  /** The branch's tip when the run began. */
  readonly baseCommit: string;
  /** Where the branch left its base. */
  readonly forkPoint: string;
  /** Null when the base is a tag or a commit. */
  readonly baseBranch: string | null;
  /** Whether an earlier attempt's copy was found on disk. */
  readonly reused: boolean;
  /** Whether the gate held an earlier attempt, so that this one may squash the history. */
  readonly maySquash: boolean;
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
  /** Set when `setup` has run in this copy ahead of the task, and the task's tree calls for no other. */
  readonly setupAhead: SetupRun | null;
  /** Set by a commit: every copy's files equal its HEAD, and nothing has run in them since. */
  isCommitted = false;

  constructor(
    /** For this module alone. */
    readonly taskFolder: TaskFolder,
    readonly mirror: Mirror,
    prepared: Prepared,
  ) {
    const { record } = taskFolder;
    this.publicId = taskFolder.publicId;
    this.repository = prepared.repository;
    this.path = taskFolder.taskCopy?.path ?? taskFolder.path;
    this.folder = taskFolder.path;
    this.spare = taskFolder.spare;
    this.branch = taskFolder.branch;
    this.baseCommit = record.tip;
    this.forkPoint = record.forkPoint;
    this.baseBranch = record.baseBranch;
    this.reused = prepared.reused;
    this.maySquash = prepared.maySquash;
    this.neighbours = neighboursOf(taskFolder);
    this.setupAhead = prepared.setupAhead;
    this.notes = prepared.notes;
    this.sandbox = taskFolder.sandbox;
    this.finished = record.finished?.commit === record.tip ? record.finished : null;
    this.runnerFileRevision = runnerFileRevision(record);
    this.checkpoint = checkpointOf(this, prepared.agentsMdBase);
    const isAtRevision = !this.reused && record.tip === this.runnerFileRevision;
    this.readBaseFile = baseFileReader(taskFolder, isAtRevision ? namesIn(this.path) : undefined);
  }

  /** As it is now. */
  get branchState(): BranchState {
    return branchStateOf(this.taskFolder.record);
  }

  /** The gate objects to the work, so a later attempt may squash it. */
  markGated(): void {
    this.taskFolder.update({ gated: true });
  }

  markCommitted(): void {
    if (this.taskFolder.record.hold) this.taskFolder.update({ hold: null });
    this.isCommitted = true;
  }

  /** The work may not be handed in as it is. */
  hold({ code, message }: CodedError): void {
    this.taskFolder.update({ hold: { code: String(code), message }, finished: null });
  }

  /** Only the push and the hand-in are left, and no later attempt runs the agent for them. */
  finish(finished: FinishedCommit): void {
    this.taskFolder.update({ finished });
  }

  /** Has the next attempt run the agent again. The commit stays on the task's branch. */
  reopen(): void {
    this.taskFolder.update({ finished: null });
  }

  markPublished(commit: string | null, { wip }: { readonly wip: boolean }): void {
    const { finished } = this.taskFolder.record;
    this.taskFolder.update({
      forgeTip: commit,
      published: commit,
      refused: false,
      ...(!wip && { notices: [] }),
      finished: finished && { ...finished, pushOwed: false },
    });
  }

  /** The forge objects to something that the commits hold. */
  markRefused(): void {
    this.taskFolder.update({ refused: true });
  }
}
