import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import { path } from '../http/encoding.js';
import type { OpenPage, PageQuery } from '../../protocol/common.js';
import type {
  AcknowledgeBody,
  ControlMessage,
  ControlMessageResult,
} from '../../protocol/control-messages.js';

export class ControlMessagesApi {
  constructor(private readonly api: ApiCaller) {}

  /** Oldest first. */
  async list(runId: string, query: PageQuery = {}, options?: CallOptions): Promise<OpenPage<ControlMessage>> {
    return this.api.get(path`/runs/${runId}/control-messages`, query, options);
  }

  /** Raises the run's version. */
  async acknowledge(
    runId: string,
    id: string,
    body: AcknowledgeBody,
    options?: CallOptions,
  ): Promise<ControlMessageResult> {
    return this.api.report(path`/runs/${runId}/control-messages/${id}:acknowledge`, body, {}, options);
  }
}
