import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import { path } from '../http/encoding.js';
import type { CancelBody } from '../../protocol/runs.js';
import type {
  ClaimInvocationBody,
  ClaimedInvocation,
  CompleteInvocationBody,
  FailInvocationBody,
  Invocation,
  InvocationHeartbeatBody,
  InvokeSkillBody,
  Skill,
} from '../../protocol/skills.js';

/** A skill is named `name@version`. Its inputs and outputs are data, and are never redacted. */
export class SkillsApi {
  constructor(private readonly api: ApiCaller) {}

  async get(skill: string, options?: CallOptions): Promise<Skill> {
    return this.api.get(path`/skills/${skill}`, {}, options);
  }

  async invoke(skill: string, body: InvokeSkillBody, options?: CallOptions): Promise<Invocation> {
    return this.api.post(path`/skills/${skill}:invoke`, body, options);
  }

  async invocation(id: string, options?: CallOptions): Promise<Invocation> {
    return this.api.get(path`/skill-invocations/${id}`, {}, options);
  }

  /** Null when nothing waits. */
  async claim(body: ClaimInvocationBody, options?: CallOptions): Promise<ClaimedInvocation | null> {
    return this.api.post('/skill-invocations:claim', body, options);
  }

  async heartbeat(id: string, body: InvocationHeartbeatBody, options?: CallOptions): Promise<Invocation> {
    return this.api.ping(path`/skill-invocations/${id}:heartbeat`, body, options);
  }

  /** Throws `unsafe_payload` when the output holds a credential of this process. */
  async complete(id: string, body: CompleteInvocationBody, options?: CallOptions): Promise<Invocation> {
    return this.api.post(path`/skill-invocations/${id}:complete`, body, options);
  }

  async fail(id: string, body: FailInvocationBody, options?: CallOptions): Promise<Invocation> {
    return this.api.post(
      path`/skill-invocations/${id}:fail`,
      { ...body, error: this.api.connection.guard.portable(body.error, { message: 4000 }) },
      options,
    );
  }

  async cancel(id: string, body: CancelBody = {}, options?: CallOptions): Promise<Invocation> {
    return this.api.report(path`/skill-invocations/${id}:cancel`, body, { reason: 500 }, options);
  }
}
