import type { TaskInput } from '../../protocol/artifacts.js';
import type { Verification } from '../../protocol/approvals.js';
import type { JsonObject } from '../../protocol/common.js';
import type { Instructions, MemoryPack } from '../../protocol/context.js';
import type { Run } from '../../protocol/runs.js';
import type { Usage } from '../api/turn.js';
import type { Remark } from './remarks.js';

export interface PlacedInput {
  readonly input: TaskInput;
  /** Where it was downloaded to. */
  readonly file?: string;
  /** Why it was not. */
  readonly problem?: string;
}

export interface AgentSession {
  readonly id: string;
  /** Stands for the folder in which the session began, without naming it. */
  readonly place?: string;
  /** What the session had used when its last turn ended. */
  readonly totals: Usage;
}

/** What the Control Plane knows of a task. A part that could not be read is empty. */
export interface Briefing {
  readonly instructions: Instructions | null;
  /** The operator's instructions: the Agent description's, or the prompt file. */
  readonly conventions: string | null;
  /** With the directives to earlier runs, oldest first. */
  readonly comments: readonly Remark[];
  /** The newest request to hand the branch in with no turn. It may have been met long ago. */
  readonly submission: { readonly id: string; readonly name: string; readonly createdAt: string } | null;
  readonly failedVerification: Verification | null;
  readonly failedRun: Run | null;
  readonly project: JsonObject | null;
  readonly inputs: readonly PlacedInput[];
  readonly memory: MemoryPack | null;
  /** The session to continue. Each turn puts its own here. */
  session: AgentSession | null;
}
