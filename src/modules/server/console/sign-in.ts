import { randomBytes } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Authenticator } from '../access/authenticator.js';
import { hashOf } from '../access/keys.js';
import { LocalAccess } from '../access/local-access.js';
import { OPERATOR } from '../access/principals.js';
import { after } from '../clock.js';
import { ApiError } from '../http/api-error.js';
import { headerOf } from '../http/headers.js';
import { Database } from '../store/database.js';
import type { Principal } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export const SESSIONS_PATH = '/api/ext/console/sessions';

const DAY_SECONDS = 24 * 3600;

const KINDS = {
  ticket: {
    seconds: DAY_SECONDS,
    refusal: 'This link has been used, or is older than 24 hours. Use a newer one, or the operator key.',
  },
  session: { seconds: 30 * DAY_SECONDS, refusal: 'The session has ended. Sign in again.' },
};

type Kind = keyof typeof KINDS;

const sent = (request: FastifyRequest, kind: Kind): string | undefined =>
  request.headers.authorization === undefined ? headerOf(request, `x-console-${kind}`) : undefined;

/** The prefix keeps it from ever being found as a bearer key. */
const idOf = (kind: Kind, token: string): string => `${kind}:${hashOf(token)}`;

const refusal = (kind: Kind): ApiError => new ApiError(401, 'invalid_credentials', KINDS[kind].refusal);

/**
 * A link holds a ticket, which a browser trades once for a session. Both are stored as hashes beside the
 * keys. Their slot names the operator key that they stem from, so replacing that key ends them.
 */
@Injectable()
export class SignIn implements OnModuleInit {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly access: LocalAccess,
    private readonly database: Database,
  ) {}

  onModuleInit(): void {
    this.authenticator.addScheme((request) => this.identify(request));
  }

  /** `path` is a page of the console, such as `/tasks/TASK-000001`. The ticket is in the fragment, which no proxy sees. */
  async signInLink(baseUrl: string, path = ''): Promise<string> {
    const keyId = hashOf(await this.access.keyFor('operator'));
    const ticket = await this.database.transact((uow) => this.issue(uow, 'ticket', keyId));
    return `${baseUrl.replace(/\/+$/, '')}/#/sign-in/${ticket}${path === '/' ? '' : path}`;
  }

  async issueTicket(uow: UnitOfWork, request: FastifyRequest): Promise<string> {
    return this.issue(uow, 'ticket', await this.keyBehind(uow, request));
  }

  async openSession(uow: UnitOfWork, request: FastifyRequest): Promise<string> {
    const keyId = await this.keyBehind(uow, request);
    const ticket = sent(request, 'ticket');
    if (ticket !== undefined && !(await this.end(uow, 'ticket', ticket))) throw refusal('ticket');
    return this.issue(uow, 'session', keyId);
  }

  async closeSession(uow: UnitOfWork, request: FastifyRequest): Promise<void> {
    await this.end(uow, 'session', sent(request, 'session') ?? '');
  }

  private async identify(request: FastifyRequest): Promise<Principal | undefined> {
    if (!this.proofIn(request)) return undefined;
    await this.keyBehind(this.database.view(), request);
    return OPERATOR;
  }

  /** A ticket opens a session and can do nothing else. */
  private proofIn(request: FastifyRequest): { kind: Kind; token: string } | undefined {
    const trades = request.routeOptions.url === SESSIONS_PATH && sent(request, 'ticket') !== undefined;
    const kind = trades ? 'ticket' : 'session';
    const token = sent(request, kind);
    return token === undefined ? undefined : { kind, token };
  }

  /** The id of the operator key by which the request is let in. */
  private async keyBehind(uow: UnitOfWork, request: FastifyRequest): Promise<string> {
    const proof = this.proofIn(request);
    if (!proof) return hashOf(request.headers.authorization?.split(' ').at(-1) ?? '');
    const stored = await uow.apiKeys.find(idOf(proof.kind, proof.token));
    const fresh = stored && after(stored.createdAt, KINDS[proof.kind].seconds) > uow.now;
    const key = fresh && (await uow.apiKeys.find(stored.slot?.split('/')[1] ?? ''));
    if (!key || key.principalId !== OPERATOR.id) throw refusal(proof.kind);
    return key.id;
  }

  private async issue(uow: UnitOfWork, kind: Kind, keyId: string): Promise<string> {
    const token = randomBytes(24).toString('base64url');
    await this.forgetExpired(uow, kind);
    await uow.apiKeys.insert({
      id: idOf(kind, token),
      principalId: OPERATOR.id,
      slot: `${kind}/${keyId}`,
      createdAt: uow.now,
    });
    return token;
  }

  private async forgetExpired(uow: UnitOfWork, kind: Kind): Promise<void> {
    const oldest = await uow.apiKeys.all(
      {},
      { narrow: (keys) => keys.where('id', 'like', `${kind}:%`), oldestFirst: true, limit: 20 },
    );
    const expired = oldest.filter(({ createdAt }) => after(createdAt, KINDS[kind].seconds) <= uow.now);
    for (const { id } of expired) await uow.sql.deleteFrom('apiKeys').where('id', '=', id).execute();
  }

  /** Answers whether this call was the one that ended it. */
  private async end(uow: UnitOfWork, kind: Kind, token: string): Promise<boolean> {
    const deletion = uow.sql.deleteFrom('apiKeys').where('id', '=', idOf(kind, token));
    return (await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0n;
  }
}
