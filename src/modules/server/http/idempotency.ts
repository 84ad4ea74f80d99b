import { createHash } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { after } from '../clock.js';
import type { Engine } from '../store/engine.js';
import type { Principal } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { conflict, invalidRequest } from './api-error.js';
import { headerOf } from './headers.js';

const MAX_KEY_LENGTH = 200;
const NO_CONTENT = 204;
const KEPT_SECONDS = 24 * 3600;
/** Idle executors poll all day, and a duplicate of such a request is never this late. */
const EMPTY_POLL_SECONDS = 900;

interface Answer {
  readonly status: number;
  readonly body: string;
  readonly replayed?: boolean;
}

export function idempotencyKeyOf(request: FastifyRequest): string | undefined {
  const key = headerOf(request, 'idempotency-key');
  if (key === undefined || (key.length > 0 && key.length <= MAX_KEY_LENGTH)) return key;
  throw invalidRequest([
    { loc: 'header.Idempotency-Key', message: `must be 1 to ${MAX_KEY_LENGTH} characters` },
  ]);
}

export function fingerprintOf({ method, url, body = {} }: FastifyRequest, caller: Principal): string {
  return createHash('sha256')
    .update(JSON.stringify([caller.id, method, url, body]))
    .digest('base64');
}

/**
 * Runs `command` unless its key is known. The key and the answer are stored in the command's own
 * transaction: a duplicate waits for it, and a refusal or a crash leaves the key free.
 */
export async function once(
  uow: UnitOfWork,
  engine: Engine,
  { key, fingerprint }: { key: string; fingerprint: string },
  command: () => Promise<Answer>,
): Promise<Answer> {
  const { numInsertedOrUpdatedRows } = await uow.sql
    .insertInto('idempotencyKeys')
    .values({ key, fingerprint, expiresAt: uow.now, status: 0, body: '' })
    .onConflict((existing) => existing.column('key').doNothing())
    .executeTakeFirstOrThrow()
    .catch((error: unknown) => {
      if (engine.classify(error) !== 'busy') throw error;
      throw conflict('idempotency_in_flight', 'A request with this Idempotency-Key is still running.');
    });
  if (!numInsertedOrUpdatedRows) return replay(uow, key, fingerprint);
  const { status, body } = await command();
  const expiresAt = after(uow.now, status === NO_CONTENT ? EMPTY_POLL_SECONDS : KEPT_SECONDS);
  await uow.sql
    .updateTable('idempotencyKeys')
    .set({ status, body, expiresAt })
    .where('key', '=', key)
    .execute();
  return { status, body };
}

async function replay(uow: UnitOfWork, key: string, fingerprint: string): Promise<Answer> {
  const stored = await uow.sql
    .selectFrom('idempotencyKeys')
    .select(['fingerprint', 'status', 'body'])
    .where('key', '=', key)
    .executeTakeFirstOrThrow();
  if (stored.fingerprint !== fingerprint) {
    throw conflict('idempotency_key_reused', 'This Idempotency-Key was used for a different request.');
  }
  return { status: stored.status, body: stored.body, replayed: true };
}
