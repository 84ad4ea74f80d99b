import type { JsonObject } from '../../protocol/common.js';
import type {
  CancelBody,
  FailRunBody,
  RunQuery,
  RunStatus,
  StartRunBody,
  SucceedRunBody,
  SuspendRunBody,
} from '../../protocol/runs.js';
import { Choice, Flag, Int, Optional, PlainObject, Text, Uuid } from '../../validation/fields.js';
import { Paging } from '../http/paging-query.js';

export class NewRun implements StartRunBody {
  @Uuid() claimId!: string;
  @Int() fencingToken!: number;
  @Optional() @Uuid() agentRevisionId?: string;
  @Optional() @PlainObject() input?: JsonObject;
  @Optional() @PlainObject() metadata?: JsonObject;
  @Optional() @Int(1) maxDurationSeconds?: number;
  @Optional() @Int(1) maxActions?: number;
}

export class Success implements SucceedRunBody {
  @Optional() @PlainObject() output?: JsonObject;
  @Optional() @Flag() completeTask?: boolean;
}

export class Failure implements FailRunBody {
  @Optional() @Text(2000) failureReason?: string;
  @Optional() @PlainObject() output?: JsonObject;
}

export class Cancellation implements CancelBody {
  @Optional() @Text(500) reason?: string;
}

export class Suspension implements SuspendRunBody {
  @Optional() @Text(200) reason?: string;
  @Optional() @Uuid() waitingForApprovalId?: string;
}

export class RunFilter extends Paging implements RunQuery {
  @Optional() @Uuid() taskId?: string;
  @Optional() @Uuid() claimId?: string;
  @Optional() @Choice('running', 'succeeded', 'failed', 'cancelled', 'suspended') status?: RunStatus;
  @Optional() @Uuid() principalId?: string;
  @Optional() @Text(100) agentKey?: string;
}
