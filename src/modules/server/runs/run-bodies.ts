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
import { Choice, Flag, Free, Int, Optional, Text, Uuid } from '../http/fields.js';
import { BodyShape, Paging } from '../http/shapes.js';

export class NewRun extends BodyShape implements StartRunBody {
  @Uuid() claimId!: string;
  @Int() fencingToken!: number;
  @Optional() @Uuid() agentRevisionId?: string;
  @Optional() @Free() input?: JsonObject;
  @Optional() @Free() metadata?: JsonObject;
  @Optional() @Int(1) maxDurationSeconds?: number;
  @Optional() @Int(1) maxActions?: number;
}

export class Success extends BodyShape implements SucceedRunBody {
  @Optional() @Free() output?: JsonObject;
  @Optional() @Flag() completeTask?: boolean;
}

export class Failure extends BodyShape implements FailRunBody {
  @Optional() @Text(2000) failureReason?: string;
  @Optional() @Free() output?: JsonObject;
}

export class Cancellation extends BodyShape implements CancelBody {
  @Optional() @Text(500) reason?: string;
}

export class Suspension extends BodyShape implements SuspendRunBody {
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
