import { EventEmitter } from 'node:events';
import { Inbox } from '../../adapter/briefing/inbox.js';
import { addUsage, type MeteredUsage } from '../../adapter/trace/usage.js';
import type { Activity, TurnResult } from '../../adapter/turn-types.js';
import type { Base } from '../../mirror/base.js';
import type { ArtifactBody } from '../../protocol/artifacts.js';
import type { Claim, Fence } from '../../protocol/claims.js';
import type { Run } from '../../protocol/runs.js';
import type { TaskType } from '../../protocol/task-types.js';
import type { Task } from '../../protocol/tasks.js';
import { type HeldServices, NO_SERVICES } from '../../test-services/test-services.js';
import type { Workspace } from '../../workspace/workspace.js';
import type { History } from '../intake/history.js';
import type { Lease } from '../session/lease.js';
import type { HeldClaim } from '../session/runner-session.js';
import type { Outcome } from './run-result.js';
import type { RunStop } from './run-stop.js';

export type Step = 'prepare' | 'setup' | 'execute' | 'check' | 'commit' | 'publish' | 'report' | 'release';

export interface Assignment {
  readonly task: Task;
  readonly type: TaskType;
  readonly history: History;
}

export interface AttemptEvents {
  step: [step: Step];
  activity: [activity: Activity];
  finished: [];
}

/** One run of one task: what its steps share. */
export class Attempt extends EventEmitter<AttemptEvents> {
  readonly task: Task;
  readonly type: TaskType;
  readonly history: History;
  readonly claim: Claim;
  readonly lease: Lease;
  readonly inbox = new Inbox();

  step: Step | null = null;
  outcome: Outcome = 'failed';
  workspace: Workspace | null = null;
  /** The first of the ports that are this run's alone. */
  port: number | null = null;
  services: HeldServices = NO_SERVICES;
  /** Sentences about the host, for the prompt and the report. */
  readonly notes: string[] = [];
  usage: MeteredUsage & { durationMs?: number } = {};
  /** The last turn's report and transcript, until they are posted. */
  artifacts: readonly ArtifactBody[] = [];
  /** Posts that go on beside the work, and must arrive before the run ends. None of them rejects. */
  readonly pending: Promise<unknown>[] = [];

  private readonly stopping = new AbortController();

  constructor(
    { task, type, history }: Assignment,
    { claim, lease }: HeldClaim,
    readonly run: Run,
    /** The fetch that began with the claim. */
    readonly baseFetch?: Promise<Base>,
  ) {
    super();
    this.task = task;
    this.type = type;
    this.history = history;
    this.claim = claim;
    this.lease = lease;
    const follow = (): void => this.stop(lease.signal.reason as RunStop);
    if (lease.signal.aborted) follow();
    else lease.signal.addEventListener('abort', follow);
  }

  /** Aborts, with a `RunStop`, when the work is to stop. `lease.signal` aborts when nothing may be posted either. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  get fence(): Fence {
    return { claimId: this.claim.id, fencingToken: this.claim.fencingToken };
  }

  enter(step: Step): void {
    this.step = step;
    this.emit('step', step);
  }

  stop(reason: RunStop): void {
    this.stopping.abort(reason);
  }

  addTurn({ usage: { durationMs, ...used }, artifacts, flushed }: TurnResult): void {
    this.usage = { ...addUsage(this.usage, used), durationMs: (this.usage.durationMs ?? 0) + durationMs };
    this.artifacts = artifacts;
    this.pending.push(flushed);
  }
}
