/**
 * A link holds a ticket, which a browser trades once for a session. Both are stored as hashes beside the keys. Their
 * slot names the key that they stem from, so revoking that key ends them.
 */
import { randomBytes } from 'node:crypto';
import { DAY_SECONDS } from '../../concurrency/timers.js';
import { after } from '../clock.js';
import type { ApiKey } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { hashOf } from './keys.js';

const LIFE_SECONDS = { ticket: DAY_SECONDS, session: 30 * DAY_SECONDS };

export type TokenKind = keyof typeof LIFE_SECONDS;

/** The prefix keeps it from ever being found as a bearer key. */
const idOf = (kind: TokenKind, token: string): string => `${kind}:${hashOf(token)}`;

const isExpired = (uow: UnitOfWork, kind: TokenKind, { createdAt }: ApiKey): boolean =>
  after(createdAt, LIFE_SECONDS[kind]) <= uow.now;

/** `path` is a page of the console, such as `/tasks/TASK-000001`. The ticket is in the fragment, which no proxy sees. */
export function linkWith(baseUrl: string, ticket: string, path = ''): string {
  return `${baseUrl.replace(/\/+$/, '')}/#/sign-in/${ticket}${path === '/' ? '' : path}`;
}

export async function issueToken(uow: UnitOfWork, kind: TokenKind, keyId: string): Promise<string> {
  const { principalId } = await uow.apiKeys.get(keyId);
  const token = randomBytes(24).toString('base64url');
  await forgetExpired(uow, kind);
  await uow.apiKeys.insert({
    id: idOf(kind, token),
    principalId,
    slot: `${kind}/${keyId}`,
    createdAt: uow.now,
  });
  return token;
}

/** The id of the key that the token stems from, unless the token has ended. */
export async function keyBehindToken(
  uow: UnitOfWork,
  kind: TokenKind,
  token: string,
): Promise<string | undefined> {
  const stored = await uow.apiKeys.find(idOf(kind, token));
  return stored && !isExpired(uow, kind, stored) ? stored.slot?.split('/')[1] : undefined;
}

/** Answers whether this call was the one that ended it. */
export async function endToken(uow: UnitOfWork, kind: TokenKind, token: string): Promise<boolean> {
  const deletion = uow.sql.deleteFrom('apiKeys').where('id', '=', idOf(kind, token));
  return (await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0n;
}

async function forgetExpired(uow: UnitOfWork, kind: TokenKind): Promise<void> {
  const oldest = await uow.apiKeys.all(
    {},
    { narrow: (keys) => keys.where('id', 'like', `${kind}:%`), oldestFirst: true, limit: 20 },
  );
  for (const { id } of oldest.filter((token) => isExpired(uow, kind, token)))
    await uow.sql.deleteFrom('apiKeys').where('id', '=', id).execute();
}
