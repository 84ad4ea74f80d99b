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
import {
  Flag,
  Int,
  List,
  Name,
  Nested,
  Optional,
  Pattern,
  PlainObject,
  Text,
  Uuid,
} from '../../validation/fields.js';

export class SkillCall implements InvokeSkillBody {
  @PlainObject() inputs!: JsonObject;
  @Optional() @Name(200) idempotencyKey?: string;
  @Optional() @Text(100) taskId?: string;
  @Optional() @Uuid() runId?: string;
  @Optional() @Uuid() approvalId?: string;
}

export class Offer implements ClaimInvocationBody {
  @List(Text(100), 20) protocols!: string[];
  @Optional() @List(Text(2000), 1000) localEntrypoints?: string[];
  @Optional() @List(Text(2000), 200) httpOrigins?: string[];
  @Optional() @List(Text(2000), 200) mcpEndpoints?: string[];
  @Optional() @List(Text(200), 200) audiences?: string[];
  @Optional() @Uuid() sessionId?: string;
  @Optional() @Int(1) leaseSeconds?: number;
  @Optional() @Uuid() invocationId?: string;
}

class LeaseProof implements InvocationLease {
  @Int() fencingToken!: number;
  @Optional() @Uuid() sessionId?: string;
}

export class Heartbeat extends LeaseProof implements InvocationHeartbeatBody {
  @Optional() @Int(1) leaseSeconds?: number;
}

export class ChecksProgress {
  @Int() fencingToken!: number;
  @Flag() running!: boolean;
}

export class Completion extends LeaseProof implements CompleteInvocationBody {
  @PlainObject() output!: JsonObject;
  @Optional() @PlainObject() cost?: JsonObject;
}

class ErrorDto implements InvocationError {
  @Pattern(/^[a-z0-9][a-z0-9_.-]{0,99}$/, 'a lower-case code of up to 100 characters') code!: string;
  @Optional() @Text(4000) message?: string;
  @Optional() @Flag() retryable = false;
  @Optional() @PlainObject() details?: JsonObject;
}

export class CallFailure extends LeaseProof implements FailInvocationBody {
  @Nested(ErrorDto) error!: ErrorDto;
}
