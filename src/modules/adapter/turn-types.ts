import type { ArtifactBody } from '../protocol/artifacts.js';
import type { Run } from '../protocol/runs.js';
import type { Task } from '../protocol/tasks.js';
import type { HeldServices } from '../test-services/test-services.js';
import type { FailureKind } from './api/turn-failure.js';
import type { Briefing } from './briefing/briefing.js';
import type { Inbox } from './briefing/inbox.js';
import type { MeteredUsage } from './trace/usage.js';

export interface BriefRequest {
  readonly task: Task;
  readonly run: Run;
  readonly signal: AbortSignal;
}

/** What a turn needs to know of its working copy. */
export interface TurnWorkspace {
  readonly path: string;
  /** The task folder. */
  readonly folder: string;
  readonly branch: string;
  /** Each path is absolute, or relative to the task folder. */
  readonly neighbours: readonly { readonly path: string }[];
  readonly sandbox: { readonly readable: readonly string[]; readonly writable: readonly string[] };
}

export interface FailedCheck {
  readonly name: string;
  readonly run: string;
  /** Null when the check ran out of time. */
  readonly exitCode: number | null;
  readonly output: string;
}

/** Its texts are redacted. */
export type Activity =
  | { readonly kind: 'output' }
  | { readonly kind: 'message'; readonly text: string }
  | { readonly kind: 'tool_opened'; readonly call: number; readonly tool: string; readonly summary: string }
  | { readonly kind: 'tool_closed'; readonly call: number; readonly tool: string; readonly failed: boolean };

/** What a turn may spend. `used` is always the turn's whole usage so far. */
export interface Allowance {
  /** Null for no cap. */
  usdLeft(used: MeteredUsage): number | null;
  note(used: MeteredUsage): void;
  /** Answers why nothing more may be spent, if so, and has then stopped the turn. It never rejects. */
  check(used: MeteredUsage, unpricedModel?: string): Promise<string | null>;
}

export interface TurnRequest extends BriefRequest {
  /** The same one serves the fix turn, which then continues the first turn's session. */
  readonly briefing: Briefing;
  /** Null lets the agent work in the process's own folder. */
  readonly workspace: TurnWorkspace | null;
  /** What the agent should know of the copy, such as a stale base or the last hold. */
  readonly notes: readonly string[];
  /** The first of the ports that are this run's alone. */
  readonly port?: number | null;
  readonly services?: Pick<HeldServices, 'env' | 'ports'>;
  readonly allowance?: Allowance;
  /** What people say to the run. */
  readonly inbox?: Inbox;
  /** Makes this the fix turn. */
  readonly failedChecks?: readonly FailedCheck[];
  /** Aborts when the lease is lost. Nothing more is posted from then on. */
  readonly lease: AbortSignal;
  readonly onActivity?: (activity: Activity) => void;
}

export interface Failure {
  readonly kind: FailureKind;
  readonly message: string;
  readonly resetsAt?: Date;
  /** The host is at fault, and not the agent. */
  readonly diskFull?: true;
  /** The model that the task chose is at fault, and other tasks can go on. */
  readonly badModel?: true;
}

export interface TurnResult {
  readonly status: 'completed' | 'blocked' | 'failed' | 'stopped';
  readonly summary: string;
  readonly blockedReason?: string;
  readonly failure?: Failure;
  readonly usage: MeteredUsage & { readonly durationMs: number };
  /** The report and the transcript, complete with task and run, for the runner to post. */
  readonly artifacts: readonly ArtifactBody[];
  /** Resolves when the turn's checkpoints and actions are posted. Await it before the run is ended. */
  readonly flushed: Promise<unknown>;
}
