import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Authenticator } from '../access/authenticator.js';
import { hashOf } from '../access/keys.js';
import { LocalAccess } from '../access/local-access.js';
import { endToken, issueToken, keyBehindToken, linkWith, type TokenKind } from '../access/sign-in-tokens.js';
import { ApiError } from '../http/api-error.js';
import { headerOf } from '../http/headers.js';
import { Database } from '../store/database.js';
import type { Principal } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

const SESSIONS_PATH = '/api/ext/console/sessions';

const REFUSALS: Record<TokenKind, string> = {
  ticket: 'This link has been used, or is older than 24 hours. Use a newer one, or your key.',
  session: 'The session has ended. Sign in again.',
};

const sent = (request: FastifyRequest, kind: TokenKind): string | undefined =>
  request.headers.authorization === undefined ? headerOf(request, `x-console-${kind}`) : undefined;

function refuse(kind: TokenKind): never {
  throw new ApiError(401, 'invalid_credentials', REFUSALS[kind]);
}

/** A ticket opens a session and can do nothing else. */
function proofIn(request: FastifyRequest): { kind: TokenKind; token: string } | undefined {
  const trades = request.routeOptions.url === SESSIONS_PATH && sent(request, 'ticket') !== undefined;
  const kind = trades ? 'ticket' : 'session';
  const token = sent(request, kind);
  return token === undefined ? undefined : { kind, token };
}

/** The id of the key by which the request is let in. */
async function keyBehind(uow: UnitOfWork, request: FastifyRequest): Promise<string> {
  const proof = proofIn(request);
  if (!proof) return hashOf(request.headers.authorization?.split(' ').at(-1) ?? '');
  return (await keyBehindToken(uow, proof.kind, proof.token)) ?? refuse(proof.kind);
}

/** Lets a browser act as the person whose key its session stems from. */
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

  /** Signs in the operator, at the page `path`. */
  async signInLink(baseUrl: string, path = ''): Promise<string> {
    const keyId = hashOf(await this.access.keyFor('operator'));
    return linkWith(baseUrl, await this.database.transact((uow) => issueToken(uow, 'ticket', keyId)), path);
  }

  async issueTicket(uow: UnitOfWork, request: FastifyRequest): Promise<string> {
    uow.emit('user.link_issued', uow.caller, { name: uow.caller.displayName });
    return issueToken(uow, 'ticket', await keyBehind(uow, request));
  }

  async openSession(uow: UnitOfWork, request: FastifyRequest): Promise<string> {
    const keyId = await keyBehind(uow, request);
    const ticket = sent(request, 'ticket');
    if (ticket !== undefined && !(await endToken(uow, 'ticket', ticket))) refuse('ticket');
    uow.emit('user.signed_in', uow.caller, { name: uow.caller.displayName });
    return issueToken(uow, 'session', keyId);
  }

  async closeSession(uow: UnitOfWork, request: FastifyRequest): Promise<void> {
    await endToken(uow, 'session', sent(request, 'session') ?? '');
  }

  private async identify(request: FastifyRequest): Promise<Principal | undefined> {
    const proof = proofIn(request);
    if (!proof) return undefined;
    const keyId = await keyBehind(this.database.view(), request);
    return (await this.authenticator.byKeyId(keyId)) ?? refuse(proof.kind);
  }
}
