/** What the console reads under `/api/ext/console`. The browser's code imports these types too. */
import type { Approval, Verification } from '../../protocol/approvals.js';
import type { Artifact } from '../../protocol/artifacts.js';
import type { JsonObject } from '../../protocol/common.js';
import type { ForgeStanding } from '../../protocol/ext.js';
import type { DayBudget, TaskBudget } from '../../protocol/budgets.js';
import type { Routing } from '../../protocol/routing.js';
import type { Action, Checkpoint, Run } from '../../protocol/runs.js';
import type { TaskState as State } from '../../protocol/task-state.js';
import type { Comment, Priority, Task } from '../../protocol/tasks.js';

/** The console shows a task that is being verified as running. */
export type TaskState = Exclude<State, 'verifying'>;

export type ArtifactHead = Omit<Artifact, 'content'>;

export interface TaskRow {
  publicId: string;
  title: string;
  priority: Priority;
  state: TaskState;
  repository: string | null;
  /** The key of the agent that it is assigned to. */
  agent: string | null;
  updatedAt: string;
  /** Why a queued or running task does not move. */
  wait: string | null;
  /** The newest run. */
  run: Run | null;
}

export interface TaskList {
  items: TaskRow[];
  pageSize: number;
  /** Of the tasks that match the search, whatever state was asked for. */
  counts: Record<TaskState, number>;
}

export interface Overview {
  version: string;
  needsPerson: number;
  runners: number;
  /** Why none of the connected runners takes a task; null if one may. */
  obstacle: string | null;
  budget: DayBudget;
}

/** What the form for a new task offers. */
export interface TaskChoices {
  types: { key: string; displayName: string }[];
  agents: {
    key: string;
    displayName: string;
    /** Set when the agent has several repositories, of which a task names one in the custom field. */
    catalog: { field: string; repositories: string[] } | null;
  }[];
}

export interface TaskView extends Routing {
  task: Task;
  state: TaskState;
  /** Why the task does not move. */
  wait: { code: string; message: string } | null;
  budget: TaskBudget;
  /** Its issue, its pull request and their state. */
  forge: ForgeStanding | null;
  /** Newest first. */
  runs: Run[];
  comments: Comment[];
  verification: Verification | null;
  /** The pending decision, and the commit that it is about. */
  review: { approval: Approval; commit: ArtifactHead | null } | null;
  /** Newest first. */
  reviews: PastReview[];
}

export interface PastReview {
  artifactId: string;
  commit: string;
  status: 'approved' | 'rejected';
  by: string;
  /** Whether the reader made it. */
  isOwn: boolean;
  decidedAt: string;
}

export interface RunView {
  run: Run;
  /** Where the runner last said that it was; null once the run has ended. */
  step: string | null;
  checkpoints: Checkpoint[];
  artifacts: ArtifactHead[];
  summary: string | null;
  /** The `commit` artifact that the run handed in, or the run's own id if it only saved its work. */
  commitId: string | null;
}

/** The actions added since `after`, and those named in `open`. */
export interface ActionUpdate {
  items: Action[];
  after: number;
  /** Whether to ask again at once. */
  more: boolean;
}

export interface RunnerView {
  sessionId: string;
  name: string;
  version: string;
  startedAt: string;
  seenAt: string;
  /** Its reports have stopped, though its session has not run out yet. */
  silent: boolean;
  /** What the runner reports of itself; null for one that does not. */
  status: JsonObject | null;
  runs: { runId: string; publicId: string; title: string; startedAt: string; step: string | null }[];
}

export interface DayFigures {
  /** `YYYY-MM-DD` in the asked time zone. */
  day: string;
  succeeded: number;
  failed: number;
  other: number;
  costUsd: number;
}

export interface TaskWaits {
  /** How many tasks are running or queued. */
  moving: number;
  items: { publicId: string; code: string; message: string }[];
}
