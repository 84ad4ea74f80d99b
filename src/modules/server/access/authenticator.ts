import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { ApiError } from '../http/api-error.js';
import { Database } from '../store/database.js';
import type { Principal } from '../store/records.js';
import { hashOf } from './keys.js';
import { findPrincipal } from './principals.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on every request to the API before its body is read. */
    caller?: Principal;
  }
}

/** Another way to sign in. It answers `undefined` for a request that does not use it, and may throw. */
export type Scheme = (request: FastifyRequest) => Principal | undefined | Promise<Principal | undefined>;

/** Tells who is asking. */
@Injectable()
export class Authenticator {
  private readonly schemes: Scheme[] = [];

  constructor(private readonly database: Database) {}

  /** `scheme` is asked about each request that has no `Authorization` header. */
  addScheme(scheme: Scheme): void {
    this.schemes.push(scheme);
  }

  async byKey(key: string): Promise<Principal | undefined> {
    const view = this.database.view();
    const known = await view.apiKeys.find(hashOf(key));
    if (!known) return undefined;
    const principal = await findPrincipal(view, known.principalId);
    if (principal?.status !== 'retired') return principal;
    // A retired agent may finish what it has begun. After that its key only tells it that it is retired.
    const working = await view.sessions.newest({ activeFor: principal.id });
    return {
      ...principal,
      permissions: working ? principal.permissions.filter((name) => name !== 'sessions.open') : [],
    };
  }

  async identify(request: FastifyRequest): Promise<Principal> {
    const { authorization } = request.headers;
    const caller =
      authorization === undefined
        ? await this.byScheme(request)
        : await this.byKey(/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '');
    if (caller) return caller;
    const cause = authorization === undefined ? 'No key was sent' : 'The key is unknown or revoked';
    throw new ApiError(401, 'invalid_credentials', `${cause}. Send "Authorization: Bearer <key>".`);
  }

  private async byScheme(request: FastifyRequest): Promise<Principal | undefined> {
    for (const scheme of this.schemes) {
      const caller = await scheme(request);
      if (caller) return caller;
    }
    return undefined;
  }
}
