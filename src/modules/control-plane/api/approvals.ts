import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import { path } from '../http/encoding.js';
import type { Approval, ApprovalQuery, DecisionBody, RequestApprovalBody } from '../../protocol/approvals.js';
import type { Page } from '../../protocol/common.js';

export class ApprovalsApi {
  constructor(private readonly api: ApiCaller) {}

  async list(query: ApprovalQuery = {}, options?: CallOptions): Promise<Page<Approval>> {
    return this.api.get('/approvals', query, options);
  }

  async request(body: RequestApprovalBody, options?: CallOptions): Promise<Approval> {
    return this.api.post('/approvals', body, options);
  }

  async approve(id: string, body: DecisionBody = {}, options?: CallOptions): Promise<Approval> {
    return this.api.post(path`/approvals/${id}:approve`, body, options);
  }

  async reject(id: string, body: DecisionBody = {}, options?: CallOptions): Promise<Approval> {
    return this.api.post(path`/approvals/${id}:reject`, body, options);
  }
}
