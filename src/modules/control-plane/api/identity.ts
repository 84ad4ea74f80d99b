import { ifNotFound } from '../errors.js';
import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import type { Agent, HarnessContext, HarnessContextQuery } from '../../protocol/identity.js';

export class IdentityApi {
  constructor(private readonly api: ApiCaller) {}

  /** Null when the principal is not a registered agent. */
  async agent(options?: CallOptions): Promise<Agent | null> {
    return this.api.get<Agent>('/agents/me', {}, options).catch(ifNotFound);
  }

  async context(query: HarnessContextQuery = {}, options?: CallOptions): Promise<HarnessContext> {
    return this.api.get('/harness/context', query, options);
  }
}
