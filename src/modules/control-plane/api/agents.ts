import type { ApiCaller } from '../http/api-caller.js';
import { path } from '../http/encoding.js';
import type { Page, PageQuery } from '../../protocol/common.js';
import type { Agent } from '../../protocol/identity.js';

/** Taimen's registry of agents. The built-in server has its own under `/api/ext`. */
export class AgentsApi {
  constructor(private readonly api: ApiCaller) {}

  async list(query: PageQuery = {}): Promise<Page<Agent>> {
    return this.api.get('/agents', query);
  }

  async get(key: string): Promise<Agent> {
    return this.api.get(path`/agents/${key}`);
  }

  /** Makes a revision only if the spec has changed. */
  async publish(key: string, spec: object): Promise<Agent> {
    return this.api.post('/agents', { key, spec });
  }

  async retire(key: string, reason: string): Promise<Agent> {
    return this.api.post(path`/agents/${key}:retire`, { reason });
  }
}
