import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import pTimeout from 'p-timeout';
import { MERGE_SKILL } from '../config/merge-skill.js';
import { messageOf } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import { Profile } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import type { ControlPlaneEvent } from '../protocol/events.js';
import { InvocationRunner } from './invocation-runner.js';
import { ServedSkills } from './served-skills.js';

export interface WorkerContext {
  /** The runner's session, opened anew if it has lapsed. */
  sessionId(): string | Promise<string>;
  /** Whether a task is in work. Only a skill concurrency of 0 asks. */
  busy(): boolean;
  /** Whether `wake` is being called for each new invocation, so that polling is only a fallback. */
  hasEvents?(): boolean;
}

/** No event tells of an attempt that another runner gave up or lost. */
const FALLBACK_POLL_MS = 30_000;
/** A claim whose answer was lost is sent again under its key. Otherwise the call would be leased to nobody. */
const CLAIM_RETRY_SECONDS = 30;
const LAST_CLAIM_MS = 2000;

/** Claims the invocations that fit this runner, and runs as many at once as the profile allows. */
@Injectable()
export class SkillWorkers implements OnModuleDestroy {
  private readonly calls = new Set<Promise<void>>();
  private readonly closing = new AbortController();
  private context: WorkerContext | null = null;
  private claiming: Promise<void> | null = null;
  private lookAgain = false;
  private timer: NodeJS.Timeout | undefined;
  private quietUntil = 0;
  /** When the last call that ran here may be offered again. */
  private retryDueAt = 0;
  private lastFault: string | null = null;

  constructor(
    private readonly settings: Settings,
    private readonly profile: Profile,
    private readonly log: Log,
    private readonly client: ControlPlaneClient,
    private readonly skills: ServedSkills,
    private readonly runner: InvocationRunner,
  ) {}

  /** `skills.protocol.<name>` for each protocol served. Valid once the context is initialised. */
  capabilities(): string[] {
    return this.skills.protocols().map((name) => `skills.protocol.${name}`);
  }

  merges(): boolean {
    return this.skills.offer().localEntrypoints?.includes(MERGE_SKILL.entrypoint) ?? false;
  }

  start(context: WorkerContext): void {
    if (this.context || this.skills.protocols().length === 0) return;
    this.context = context;
    this.timer = setInterval(() => this.poll(context), this.settings.runner.poll * 1000);
    this.wake();
  }

  /** A cancelled invocation is aborted at once. Any other event, or none, is a reason to claim. */
  wake(event?: ControlPlaneEvent | null): void {
    if (event?.type === 'skill.invocation_cancelled') return this.runner.abandon(event.entityId);
    this.lookAgain = true;
    this.quietUntil = 0;
    if (!this.context || this.claiming) return;
    this.lookAgain = false;
    this.claiming = this.claimAll(this.context).finally(() => {
      this.claiming = null;
      if (this.lookAgain) this.wake();
    });
  }

  /** Takes no further call, and resolves when those in flight have been reported. */
  async stop(): Promise<void> {
    this.context = null;
    await pTimeout(Promise.resolve(this.claiming), { milliseconds: LAST_CLAIM_MS, message: false });
    this.onModuleDestroy();
    await Promise.all(this.calls);
  }

  interrupt(): void {
    this.runner.interrupt();
  }

  onModuleDestroy(): void {
    this.context = null;
    clearInterval(this.timer);
    this.closing.abort();
  }

  private poll(context: WorkerContext): void {
    // Behind a claim that is slower than the polls, each would bring on the next.
    if (this.claiming) return;
    if (!context.hasEvents?.() || performance.now() >= this.quietUntil) this.wake();
  }

  private async claimAll(context: WorkerContext): Promise<void> {
    try {
      while (this.context && this.hasRoom(context) && (await this.claimOne(await context.sessionId())));
      this.lastFault = null;
    } catch (error) {
      const reason = messageOf(error);
      if (this.context && reason !== this.lastFault)
        this.log.warn('Skill calls cannot be claimed', { reason });
      this.lastFault = reason;
    }
  }

  private async claimOne(sessionId: string): Promise<boolean> {
    const askedAt = performance.now();
    const options = { retry: CLAIM_RETRY_SECONDS, signal: this.closing.signal };
    const claimed = await this.client.skills.claim({ ...this.skills.offer(), sessionId }, options);
    if (!claimed) {
      if (askedAt > this.retryDueAt) this.quietUntil = askedAt + FALLBACK_POLL_MS;
      return false;
    }
    const backoffMs = (claimed.skill.contract.retryPolicy?.backoffSeconds ?? 0) * 1000;
    const call = this.runner.run(claimed, sessionId).finally(() => {
      this.calls.delete(call);
      this.retryDueAt = Math.max(this.retryDueAt, performance.now() + backoffMs);
      this.wake();
    });
    this.calls.add(call);
    return true;
  }

  private hasRoom(context: WorkerContext): boolean {
    const { concurrency } = this.profile.skills;
    return concurrency === 0 ? this.calls.size === 0 && !context.busy() : this.calls.size < concurrency;
  }
}
