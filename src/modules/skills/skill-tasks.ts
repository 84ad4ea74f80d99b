import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { SkillFailure } from '../adapter/api/skill-protocol.js';
import { LONGEST_TIMER_MS } from '../concurrency/timers.js';
import { CodedError, hasCode, messageOf } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../control-plane/errors.js';
import type { JsonObject } from '../protocol/common.js';
import type { Invocation, SkillContract } from '../protocol/skills.js';
import type { Execution, TaskType } from '../protocol/task-types.js';
import type { Task } from '../protocol/tasks.js';
import { executionInputs } from './execution-inputs.js';
import { InvocationRunner, timeoutOf } from './invocation-runner.js';
import { ServedSkills } from './served-skills.js';

const SKILL_CACHE_MS = 60_000;
const LONGEST_POLL_MS = 1000;
const CANCEL_RETRY_SECONDS = 10;

export interface SkillTask {
  readonly task: Task;
  readonly type: TaskType;
  readonly run: { readonly id: string };
  readonly sessionId: string;
  /** Aborts when the run ends for another reason. The invocation is then cancelled. */
  readonly signal: AbortSignal;
}

export type SkillTaskOutcome =
  | { readonly status: 'succeeded'; readonly output: JsonObject }
  | { readonly status: 'failed'; readonly failureReason: string; readonly output: JsonObject };

/** Tasks whose type declares `execution`. Each is one invocation of a skill, with no copy and no agent. */
@Injectable()
export class SkillTasks {
  private readonly contracts = new Map<
    string,
    { readonly contract: SkillContract | null; readonly until: number }
  >();

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly log: Log,
    private readonly skills: ServedSkills,
    private readonly runner: InvocationRunner,
  ) {}

  /** False also when the skill cannot be read: the task is then left for another runner or a later look. */
  async canExecute({ execution }: TaskType): Promise<boolean> {
    if (!execution || this.skills.protocols().length === 0) return false;
    const contract = await this.contractOf(execution);
    return contract !== null && !(this.skills.callerFor(contract.implementation) instanceof SkillFailure);
  }

  /** Throws when `signal` aborts, and when the Control Plane stays out of reach. */
  async execute(request: SkillTask): Promise<SkillTaskOutcome> {
    const { execution } = request.type;
    if (!execution) throw new TypeError(`The task type ${request.type.key} declares no execution.`);
    const skill = referenceOf(execution);
    let invocation: Invocation;
    try {
      invocation = await this.invoke(request, execution);
    } catch (error) {
      if (!(error instanceof CodedError) || (error instanceof ControlPlaneError && error.transient))
        throw error;
      const output = { skill, error: { code: error.code as string, message: error.message } };
      return { status: 'failed', failureReason: `skill_invocation_rejected: ${output.error.code}`, output };
    }
    const { id, status, artifactId, error } = await this.see(
      invocation,
      request,
      await this.contractOf(execution),
    );
    const output = { skillInvocationId: id, skill, status, artifactId };
    if (status === 'succeeded') return { status, output };
    const failureReason = `skill_invocation_${status}: ${error?.code ?? status}`;
    return { status: 'failed', failureReason, output: { ...output, error } };
  }

  private invoke({ task, run, signal }: SkillTask, execution: Execution): Promise<Invocation> {
    const inputs = executionInputs(task, execution);
    const body = { inputs, idempotencyKey: `execution:${run.id}`, taskId: task.id, runId: run.id };
    return this.client.skills.invoke(referenceOf(execution), body, { signal });
  }

  /** Sees the invocation to its end, or cancels it when the run or its time ends first. */
  private async see(
    invocation: Invocation,
    request: SkillTask,
    contract: SkillContract | null,
  ): Promise<Invocation> {
    const watch = new AbortController();
    const stop = (): void => {
      watch.abort();
      this.runner.abandon(invocation.id);
    };
    const timer = setTimeout(stop, Math.min(patienceSeconds(invocation, contract) * 1000, LONGEST_TIMER_MS));
    request.signal.addEventListener('abort', stop);
    try {
      request.signal.throwIfAborted();
      return await this.untilEnded(invocation, request.sessionId, watch.signal);
    } catch (error) {
      if (watch.signal.aborted && !request.signal.aborted)
        return await this.cancel(invocation, 'execution_deadline');
      await this.cancel(invocation, 'run_ended').catch(() => undefined);
      throw error;
    } finally {
      clearTimeout(timer);
      request.signal.removeEventListener('abort', stop);
    }
  }

  /** Makes each attempt here, unless another executor is quicker to claim it. */
  private async untilEnded(first: Invocation, sessionId: string, signal: AbortSignal): Promise<Invocation> {
    const claim = { ...this.skills.offer(), sessionId, invocationId: first.id };
    let invocation = first;
    for (let pause = 25; isOpen(invocation); pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
      const claimed = await this.client.skills.claim(claim, { signal });
      signal.throwIfAborted();
      await (claimed ? this.runner.run(claimed, sessionId) : sleep(pause, undefined, { signal }));
      invocation = await this.client.skills.invocation(first.id, { signal });
    }
    return invocation;
  }

  private cancel({ id }: Invocation, reason: string): Promise<Invocation> {
    const options = { retry: CANCEL_RETRY_SECONDS };
    return this.client.skills.cancel(id, { reason }, options).catch((error: unknown) => {
      if (hasCode(error, 'invocation_terminal')) return this.client.skills.invocation(id, options);
      throw error;
    });
  }

  private async contractOf(execution: Execution): Promise<SkillContract | null> {
    const reference = referenceOf(execution);
    const cached = this.contracts.get(reference);
    if (cached && performance.now() < cached.until) return cached.contract;
    let contract: SkillContract | null = null;
    try {
      const skill = await this.client.skills.get(reference, { retry: false });
      if (skill.status !== 'disabled') contract = skill.contract;
    } catch (error) {
      this.log.warn('A skill cannot be read, so its tasks are left alone', {
        skill: reference,
        reason: messageOf(error),
      });
      if (error instanceof ControlPlaneError && error.transient) return cached?.contract ?? null;
    }
    this.contracts.set(reference, { contract, until: performance.now() + SKILL_CACHE_MS });
    return contract;
  }
}

const referenceOf = ({ skill, version }: Execution): string => `${skill}@${version}`;

const isOpen = ({ status }: Invocation): boolean => status === 'pending' || status === 'running';

/** Time for every attempt to use its longest lease and its back-off. */
function patienceSeconds({ maxAttempts }: Invocation, contract: SkillContract | null): number {
  return maxAttempts * (2 * timeoutOf(contract) + 30 + (contract?.retryPolicy?.backoffSeconds ?? 0)) + 30;
}
