import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import { path } from '../http/encoding.js';
import type { HeartbeatBody, OpenSessionBody, Session } from '../../protocol/sessions.js';

export class SessionsApi {
  constructor(private readonly api: ApiCaller) {}

  async open(body: OpenSessionBody, options?: CallOptions): Promise<Session> {
    return this.api.report('/sessions', body, { clientName: 200, clientVersion: 100 }, options);
  }

  async heartbeat(id: string, body: HeartbeatBody = {}, options?: CallOptions): Promise<Session> {
    return this.api.ping(path`/sessions/${id}:heartbeat`, body, options);
  }

  /** Releases the session's claims, but leaves its runs running. */
  async close(id: string, options?: CallOptions): Promise<Session> {
    return this.api.post(path`/sessions/${id}:close`, {}, options);
  }
}
