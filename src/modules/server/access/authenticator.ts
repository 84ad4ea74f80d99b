import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { ApiError } from '../http/api-error.js';
import { Database } from '../store/database.js';
import type { Principal } from '../store/records.js';
import { hashOf } from './keys.js';
import { noteUse } from './own-keys.js';
import { findPrincipal } from './principals.js';
import { WrongKeys } from './wrong-keys.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on every request to the API before its body is read. */
    caller?: Principal;
  }
}

/** Another way to sign in. It answers `undefined` for a request that does not use it, and may throw. */
export type Scheme = (request: FastifyRequest) => Principal | undefined | Promise<Principal | undefined>;

function refuse(cause: string): never {
  throw new ApiError(401, 'invalid_credentials', `${cause}. Send "Authorization: Bearer <key>".`);
}

/** Tells who is asking. */
@Injectable()
export class Authenticator {
  private readonly schemes: Scheme[] = [];

  constructor(
    private readonly database: Database,
    private readonly wrongKeys: WrongKeys,
  ) {}

  /** `scheme` is asked about each request that has no `Authorization` header. */
  addScheme(scheme: Scheme): void {
    this.schemes.push(scheme);
  }

  byKey(key: string): Promise<Principal | undefined> {
    return this.byKeyId(hashOf(key));
  }

  async byKeyId(id: string): Promise<Principal | undefined> {
    const view = this.database.view();
    const known = await view.apiKeys.find(id);
    if (!known) return undefined;
    await noteUse(view, known);
    const principal = await findPrincipal(view, known.principalId);
    if (principal?.status !== 'retired') return principal;
    if (principal.kind === 'human') return undefined;
    // A retired agent may finish what it has begun. After that its key only tells it that it is retired.
    const working = await view.sessions.newest({ activeFor: principal.id });
    return {
      ...principal,
      permissions: working ? principal.permissions.filter((name) => name !== 'sessions.open') : [],
    };
  }

  async identify(request: FastifyRequest): Promise<Principal> {
    const { authorization } = request.headers;
    const found = authorization === undefined ? this.byScheme(request) : this.byHeader(authorization);
    const caller = await found.catch((error: unknown) => {
      const isWrong = error instanceof ApiError && error.status === 401;
      throw isWrong ? this.wrongKeys.count(request.ip, request.routeOptions.url, error) : error;
    });
    return caller ?? refuse('No key was sent');
  }

  private async byHeader(authorization: string): Promise<Principal> {
    const key = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';
    return (await this.byKey(key)) ?? refuse('The key is unknown or revoked');
  }

  private async byScheme(request: FastifyRequest): Promise<Principal | undefined> {
    for (const scheme of this.schemes) {
      const caller = await scheme(request);
      if (caller) return caller;
    }
    return undefined;
  }
}
