import type {
  ControlMessage,
  ControlMessageBody,
  ControlMessageResult,
} from '../../protocol/control-messages.js';
import type { Run } from '../../protocol/runs.js';
import { endClaim } from '../leases/claims.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { type ActiveRun, endRun, reviseRun } from './runs.js';

type NewMessage = Omit<ControlMessageBody, 'expectedRunVersion'>;

async function takeEffect(
  uow: UnitOfWork,
  active: ActiveRun,
  { operation, reason }: ControlMessage,
): Promise<Run> {
  const { run, task } = active;
  if (operation === 'force_cancel') {
    await endClaim(uow, task, await uow.claims.get(run.claimId), 'released', 'force_cancel');
    return endRun(uow, active, 'cancelled', { failureReason: reason });
  }
  if (operation !== 'request_cancel' || run.cancelRequestedAt) return reviseRun(uow, run);
  uow.emitFor(task, 'run.cancel_requested', run, { sessionId: run.sessionId, reason });
  return reviseRun(uow, run, { cancelRequestedAt: uow.now, cancelRequestedBy: uow.caller.id });
}

export async function sendMessage(
  uow: UnitOfWork,
  active: ActiveRun,
  body: NewMessage,
): Promise<ControlMessageResult> {
  const { run, task } = active;
  const { requestId, correlationId = requestId, idempotencyKey = `cancel:${run.id}` } = uow.origin;
  const atOnce = body.operation === 'force_cancel';
  const controlMessage = await uow.controlMessages.insert({
    ...uow.identity(),
    runId: run.id,
    taskId: task.id,
    seq: ((await uow.controlMessages.newest({ runId: run.id }))?.seq ?? 0) + 1,
    operation: body.operation,
    status: atOnce ? 'applied' : 'accepted',
    causalPosition: body.causalPosition,
    directive: body.directive ?? null,
    reason: body.reason ?? '',
    safeBoundary: null,
    idempotencyKey,
    requestedByPrincipalId: uow.caller.id,
    acknowledgedByPrincipalId: null,
    requestId,
    correlationId,
    causationId: null,
    version: 1,
    acceptedAt: uow.now,
    resolvedAt: atOnce ? uow.now : null,
  });
  uow.emitFor(task, 'run.control_accepted', run, {
    controlMessageId: controlMessage.id,
    operation: body.operation,
  });
  return { controlMessage, runVersion: (await takeEffect(uow, active, controlMessage)).version };
}

/** Asks a running run to stop. Asking again changes nothing. */
export async function requestCancel(
  uow: UnitOfWork,
  task: StoredTask,
  run: Run,
  reason?: string,
): Promise<Run> {
  if (run.cancelRequestedAt) return run;
  await sendMessage(
    uow,
    { run, task },
    { operation: 'request_cancel', causalPosition: `run:${run.version}`, reason },
  );
  return uow.runs.get(run.id);
}

export function openMessages(uow: UnitOfWork, run: Run): Promise<ControlMessage[]> {
  return uow.controlMessages.all({ runId: run.id, status: 'accepted' }, { oldestFirst: true });
}
