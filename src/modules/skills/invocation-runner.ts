import { once } from 'node:events';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import pTimeout from 'p-timeout';
import { type SkillCaller, SkillFailure } from '../adapter/api/skill-protocol.js';
import { StrayErrors } from '../concurrency/stray-errors.js';
import { LeaseKeeper } from '../control-plane/lease-keeper.js';
import { hasCode, messageOf } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../control-plane/errors.js';
import type { JsonObject } from '../protocol/common.js';
import { shapeFault } from '../protocol/skill-data.js';
import type { ClaimedInvocation, InvocationLease, SkillContract } from '../protocol/skills.js';
import { CallDeadline, type MergeCall } from './call-deadline.js';
import { toInvocationError } from './invocation-error.js';
import { keepLease, isLeaseLoss } from './invocation-lease.js';
import { OutputCheck, violation } from './output-check.js';
import { ServedSkills } from './served-skills.js';
import { SkillTokens } from './skill-tokens.js';

/** How long an aborted call may take to end its processes. A plugin that never settles is then left behind. */
const WIND_DOWN_MS = 5000;

type Outcome = { readonly output: JsonObject; readonly cost?: JsonObject } | { readonly error: unknown };

export const timeoutOf = (contract: SkillContract | null): number => contract?.timeoutSeconds ?? 60;

/** Takes one claimed invocation to its report. */
@Injectable()
export class InvocationRunner implements OnModuleDestroy {
  private readonly active = new Map<LeaseKeeper, string>();
  private readonly deadlines = new Set<CallDeadline>();

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly log: Log,
    private readonly skills: ServedSkills,
    private readonly tokens: SkillTokens,
    private readonly outputs: OutputCheck,
    private readonly strays: StrayErrors,
  ) {}

  /** Never throws. Once the lease is lost, the call is aborted and nothing is reported. */
  run(claimed: ClaimedInvocation, sessionId: string): Promise<void> {
    const { invocation, skill } = claimed;
    return this.log.within(
      { skill: `${skill.name}@${skill.version}`, invocationId: invocation.id },
      async () => {
        const lease = { fencingToken: invocation.fencingToken, sessionId };
        const held = keepLease(this.client, invocation, lease);
        this.active.set(held, invocation.id);
        this.log.debug('A skill call began');
        try {
          const outcome = await this.call(claimed, held.signal).catch((error: unknown) => ({ error }));
          held.signal.throwIfAborted();
          await this.report(invocation.id, lease, outcome, held.signal);
        } catch (error) {
          if (held.signal.aborted || isLeaseLoss(error))
            this.log.warn('A skill call lost its lease and is dropped');
          else this.log.error("A skill's result could not be reported", { err: error });
        } finally {
          this.active.delete(held);
          held.lose();
        }
      },
    );
  }

  /** Aborts the invocation at once, if it is running here. */
  abandon(invocationId: string): void {
    for (const [held, id] of this.active) if (id === invocationId) held.lose();
  }

  /** Gives back the calls that could hold up a stop for long. */
  interrupt(): void {
    for (const deadline of this.deadlines) deadline.interrupt();
  }

  onModuleDestroy(): void {
    for (const held of this.active.keys()) held.lose();
  }

  private async call(claimed: ClaimedInvocation, held: AbortSignal): Promise<Outcome> {
    const { contract } = claimed.skill;
    const caller = this.skills.callerFor(contract.implementation);
    if (caller instanceof SkillFailure) throw caller;

    const limit = new CallDeadline(timeoutOf(contract));
    this.deadlines.add(limit);
    held.addEventListener('abort', () => limit.abort());
    const calling = this.strays.watch(
      () => this.callWith(caller, claimed, limit),
      (error) => limit.abort(error),
    );
    const settled = Promise.allSettled([calling]);
    await Promise.race([settled, once(limit.signal, 'abort')]);
    limit.clear();
    this.deadlines.delete(limit);
    if (!limit.signal.aborted) return calling;
    await pTimeout(settled, { milliseconds: WIND_DOWN_MS, message: false });
    throw limit.signal.reason;
  }

  private async callWith(
    caller: SkillCaller,
    claimed: ClaimedInvocation,
    deadline: CallDeadline,
  ): Promise<Outcome> {
    const { invocation, skill, settings, mergeChecks } = claimed;
    const { signal } = deadline;
    const { implementation } = skill.contract;
    const call: MergeCall = {
      invocationId: invocation.id,
      idempotencyKey: invocation.idempotencyKey,
      skill: { name: skill.name, version: skill.version },
      entrypoint: implementation.entrypoint ?? '',
      endpoint: implementation.endpoint ?? '',
      inputs: invocation.inputs,
      settings: settings ?? null,
      timeoutSeconds: timeoutOf(skill.contract),
      token: await this.tokens.tokenFor(implementation, signal),
      signal,
      ...(mergeChecks && { checks: { approved: mergeChecks, deadline } }),
    };
    const { output, cost } = await caller.call(call);
    return {
      output: await this.outputs.checked(skill, output),
      cost: shapeFault(cost) ? undefined : (cost as JsonObject),
    };
  }

  private async report(
    id: string,
    lease: InvocationLease,
    outcome: Outcome,
    signal: AbortSignal,
  ): Promise<void> {
    if ('error' in outcome) {
      const error = toInvocationError(outcome.error, this.client.redactor);
      await this.client.skills.fail(id, { ...lease, error }, { signal });
      this.log.warn('A skill call failed', { code: error.code, reason: error.message?.slice(0, 300) });
      return;
    }
    try {
      const { status } = await this.client.skills.complete(id, { ...lease, ...outcome }, { signal });
      this.log.info('A skill call ended', { status });
    } catch (error) {
      if (!isRefusedOutput(error)) throw error;
      await this.report(id, lease, { error: violation([{ path: '/', message: messageOf(error) }]) }, signal);
    }
  }
}

function isRefusedOutput(error: unknown): boolean {
  return (
    hasCode(error, 'unsafe_payload') ||
    (error instanceof ControlPlaneError && [400, 413, 422].includes(error.status))
  );
}
