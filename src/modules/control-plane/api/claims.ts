import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import { path } from '../http/encoding.js';
import type { Claim, ClaimBody, ReleaseClaimBody } from '../../protocol/claims.js';
import type { HeartbeatBody } from '../../protocol/sessions.js';

export class ClaimsApi {
  constructor(private readonly api: ApiCaller) {}

  async claim(task: string, body: ClaimBody, options?: CallOptions): Promise<Claim> {
    return this.api.report(path`/tasks/${task}:claim`, body, { intent: 500 }, options);
  }

  async heartbeat(id: string, body: HeartbeatBody = {}, options?: CallOptions): Promise<Claim> {
    return this.api.ping(path`/claims/${id}:heartbeat`, body, options);
  }

  async release(id: string, body: ReleaseClaimBody = {}, options?: CallOptions): Promise<Claim> {
    return this.api.report(path`/claims/${id}:release`, body, { reason: 200 }, options);
  }
}
