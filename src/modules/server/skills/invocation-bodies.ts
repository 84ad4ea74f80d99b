import type { JsonObject } from '../../protocol/common.js';
import type {
  ClaimInvocationBody,
  CompleteInvocationBody,
  FailInvocationBody,
  InvocationError,
  InvocationHeartbeatBody,
  InvocationLease,
  InvokeSkillBody,
} from '../../protocol/skills.js';
import { Flag, Free, Int, Name, Of, Optional, Pattern, Text, Texts, Uuid } from '../http/fields.js';
import { BodyShape } from '../http/shapes.js';

export class SkillCall extends BodyShape implements InvokeSkillBody {
  @Free() inputs!: JsonObject;
  @Optional() @Name(200) idempotencyKey?: string;
  @Optional() @Text(100) taskId?: string;
  @Optional() @Uuid() runId?: string;
  @Optional() @Uuid() approvalId?: string;
}

export class Offer extends BodyShape implements ClaimInvocationBody {
  @Texts(20, 100) protocols!: string[];
  @Optional() @Texts(1000, 2000) localEntrypoints?: string[];
  @Optional() @Texts(200, 2000) httpOrigins?: string[];
  @Optional() @Texts(200, 2000) mcpEndpoints?: string[];
  @Optional() @Texts(200, 200) audiences?: string[];
  @Optional() @Uuid() sessionId?: string;
  @Optional() @Int(1) leaseSeconds?: number;
  @Optional() @Uuid() invocationId?: string;
}

class Lease extends BodyShape implements InvocationLease {
  @Int() fencingToken!: number;
  @Optional() @Uuid() sessionId?: string;
}

export class Heartbeat extends Lease implements InvocationHeartbeatBody {
  @Optional() @Int(1) leaseSeconds?: number;
}

export class Completion extends Lease implements CompleteInvocationBody {
  @Free() output!: JsonObject;
  @Optional() @Free() cost?: JsonObject;
}

class ErrorShape extends BodyShape implements InvocationError {
  @Pattern(/^[a-z0-9][a-z0-9_.-]{0,99}$/, 'a lower-case code of up to 100 characters') code!: string;
  @Optional() @Text(4000) message?: string;
  @Optional() @Flag() retryable = false;
  @Optional() @Free() details?: JsonObject;
}

export class CallFailure extends Lease implements FailInvocationBody {
  @Free() @Of(ErrorShape) error!: ErrorShape;
}
