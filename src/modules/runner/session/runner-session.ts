import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { SingleFlight } from '../../concurrency/single-flight.js';
import { messageOf } from '../../errors/errors.js';
import { RunnerPaths } from '../../config/folders.js';
import { Log } from '../../logging/log.js';
import { Settings } from '../../config/settings.js';
import { VERSION } from '../../config/version.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Claim } from '../../protocol/claims.js';
import { Lease } from './lease.js';
import { SessionOffer } from './session-offer.js';
import { type SessionRecord, SessionRecords } from './session-records.js';

const RETRY_SECONDS = 5;

export interface OpenSession {
  readonly id: string;
  readonly lease: Lease;
  readonly record: SessionRecord | null;
}

export interface HeldClaim {
  readonly claim: Claim;
  readonly lease: Lease;
}

/** The runner's session with the Control Plane, and the claims taken under it. A lapsed one is replaced. */
@Injectable()
export class RunnerSession {
  private session: OpenSession | null = null;
  private readonly opening = new SingleFlight<OpenSession>();

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly settings: Settings,
    private readonly paths: RunnerPaths,
    private readonly offer: SessionOffer,
    private readonly log: Log,
  ) {}

  /** Null while there is no live session. */
  get live(): OpenSession | null {
    return this.session?.lease.signal.aborted ? null : this.session;
  }

  async current(): Promise<OpenSession> {
    return this.live ?? this.opening.run(() => this.open());
  }

  async claim(taskId: string, signal?: AbortSignal): Promise<HeldClaim> {
    const session = await this.current();
    const body = { sessionId: session.id, ttlSeconds: this.ttlSeconds, intent: 'autonomous-agent auto' };
    const claim = await this.client.claims.claim(taskId, body, { signal });
    return { claim, lease: this.keepClaim(claim.id, session.lease) };
  }

  keepClaim(claimId: string, parent?: Lease): Lease {
    const { ttlSeconds } = this;
    const heartbeat = (signal: AbortSignal): Promise<Claim> =>
      this.client.claims.heartbeat(claimId, { ttlSeconds }, { signal, retry: false });
    return new Lease(heartbeat, ttlSeconds, parent);
  }

  records(principalId: string): SessionRecords {
    return new SessionRecords(join(this.paths.runtime, 'leases', encodeURIComponent(principalId)));
  }

  /** Also releases whatever claims the session still has. */
  async close(): Promise<void> {
    const { session } = this;
    if (!session) return;
    this.session = null;
    session.lease.end();
    try {
      await this.client.sessions.close(session.id, { retry: RETRY_SECONDS });
      await session.record?.remove();
    } catch (error) {
      this.log.warn('The session could not be closed, and will run out', { reason: messageOf(error) });
    }
  }

  private get ttlSeconds(): number {
    return this.settings.runner.lease;
  }

  private async open(): Promise<OpenSession> {
    await this.close();
    const { ttlSeconds } = this;
    const capabilities = this.offer.capabilities();
    const metadata = { runnerOffer: await this.offer.describe() };
    const harness = { type: 'autonomous-agent', version: VERSION, protocolVersion: '2', capabilities };
    const { id, principalId } = await this.client.sessions.open(
      { clientName: 'control-plane-agent', clientVersion: VERSION, ttlSeconds, harness, metadata },
      { retry: RETRY_SECONDS },
    );
    const record = await this.records(principalId)
      .hold(id)
      .catch((error: unknown) => {
        this.log.warn('The session is not on record, so a restart waits out its lease', {
          reason: messageOf(error),
        });
        return null;
      });
    const heartbeat = (signal: AbortSignal): Promise<unknown> =>
      this.client.sessions.heartbeat(id, { ttlSeconds }, { signal, retry: false });
    this.log.info('Session opened', { session: id });
    return (this.session = { id, record, lease: new Lease(heartbeat, ttlSeconds) });
  }
}
