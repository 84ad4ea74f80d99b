import type { HeartbeatBody } from '../../protocol/sessions.js';
import { Int, Optional } from '../../validation/fields.js';
import { after } from '../clock.js';
import { unprocessable } from '../http/api-error.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

const TTL = { shortest: 10, usual: 300, longest: 3600 };

export class LeaseBody implements HeartbeatBody {
  @Optional() @Int() ttlSeconds?: number;
}

/** The fields of a session or a claim whose lease starts now. */
export function renewed(
  uow: UnitOfWork,
  { ttlSeconds }: HeartbeatBody,
): { heartbeatAt: string; expiresAt: string } {
  const seconds = ttlSeconds ?? TTL.usual;
  if (seconds < TTL.shortest || seconds > TTL.longest) {
    throw unprocessable('invalid_ttl', `ttlSeconds must be ${TTL.shortest} to ${TTL.longest}.`);
  }
  return { heartbeatAt: uow.now, expiresAt: after(uow.now, seconds) };
}

export function isLive(uow: UnitOfWork, lease: { status: string; expiresAt: string }): boolean {
  return lease.status === 'active' && lease.expiresAt > uow.now;
}
