import { Injectable } from '@nestjs/common';
import type {
  Action,
  ActionBody,
  Checkpoint,
  CheckpointBody,
  FinishActionBody,
  Run,
} from '../../protocol/runs.js';
import { after } from '../clock.js';
import { conflict } from '../http/api-error.js';
import { demandListed, skillNamed } from '../skills/skill-access.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { fencedRun, recordUsage } from './runs.js';

const MAX_CHECKPOINTS = 10_000;
const MAX_ACTIONS = 100_000;

/** The number of the run's next entry, if its budgets allow one. */
function nextSeq(uow: UnitOfWork, run: Run, newest: { seq: number } | undefined, most: number): number {
  if (run.maxDurationSeconds && uow.now > after(run.startedAt, run.maxDurationSeconds)) {
    throw conflict('budget_exceeded', `The run has used its ${run.maxDurationSeconds} seconds.`);
  }
  const seq = (newest?.seq ?? 0) + 1;
  if (seq > most) throw conflict('budget_exceeded', `The run may record ${most} of these at most.`);
  return seq;
}

/** Stores what a run records as it goes. */
@Injectable()
export class TraceService {
  async checkpoint(uow: UnitOfWork, id: string, body: CheckpointBody): Promise<Checkpoint> {
    const { run, task } = await (body.kind === 'usage'
      ? recordUsage(uow, id, body.data ?? {})
      : fencedRun(uow, id));
    const checkpoint = await uow.checkpoints.insert({
      ...uow.identity(),
      runId: run.id,
      taskId: task.id,
      createdByPrincipalId: uow.caller.id,
      seq: nextSeq(uow, run, await uow.checkpoints.newest({ runId: run.id }), MAX_CHECKPOINTS),
      kind: body.kind,
      data: body.data ?? {},
      createdAt: uow.now,
    });
    uow.emitFor(task, 'run.checkpointed', run, { kind: checkpoint.kind, seq: checkpoint.seq });
    return checkpoint;
  }

  async act(uow: UnitOfWork, id: string, body: ActionBody): Promise<Action> {
    const { run, task } = await fencedRun(uow, id);
    if (run.cancelRequestedAt) throw conflict('run_cancel_requested', 'The run has been asked to stop.');
    const skill = body.skill ? await skillNamed(uow, body.skill) : undefined;
    if (skill) await demandListed(uow, skill);
    const status = body.status ?? 'completed';
    const most = Math.min(run.maxActions ?? MAX_ACTIONS, MAX_ACTIONS);
    return uow.actions.insert({
      ...uow.identity(),
      runId: run.id,
      taskId: task.id,
      principalId: uow.caller.id,
      sessionId: run.sessionId,
      skillId: skill?.id ?? null,
      seq: nextSeq(uow, run, await uow.actions.newest({ runId: run.id }), most),
      action: body.action,
      status,
      externalReference: body.externalReference ?? null,
      metadata: body.metadata ?? {},
      startedAt: uow.now,
      finishedAt: status === 'started' ? null : uow.now,
      createdAt: uow.now,
    });
  }

  async finish(uow: UnitOfWork, id: string, actionId: string, body: FinishActionBody): Promise<Action> {
    const { run } = await fencedRun(uow, id);
    const action = await uow.actions.get({ id: actionId.toLowerCase(), runId: run.id });
    if (action.status !== 'started')
      throw conflict('action_already_finished', `The action has ${action.status} already.`);
    return uow.actions.update(action, {
      status: body.status,
      externalReference: body.externalReference ?? action.externalReference,
      metadata: { ...action.metadata, ...body.metadata },
      finishedAt: uow.now,
    });
  }
}
