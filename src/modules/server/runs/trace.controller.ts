import { Body, Controller, Param, Query } from '@nestjs/common';
import type { JsonObject, Page } from '../../protocol/common.js';
import type {
  Action,
  ActionBody,
  ActionStatus,
  Checkpoint,
  CheckpointBody,
  FinishActionBody,
  Run,
} from '../../protocol/runs.js';
import { after } from '../clock.js';
import { conflict } from '../http/api-error.js';
import { Choice, Free, Name, Optional, Text } from '../http/fields.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { BodyShape, Paging } from '../http/shapes.js';
import { demandListed, skillNamed } from '../skills/skill-access.js';
import type { Records } from '../store/records.js';
import type { Match, Table } from '../store/table.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { fencedRun } from './runs.js';

const MAX_CHECKPOINTS = 10_000;
const MAX_ACTIONS = 100_000;

class NewCheckpoint extends BodyShape implements CheckpointBody {
  @Name(100) kind!: string;
  @Optional() @Free() data?: JsonObject;
}

class ActionDetails extends BodyShape {
  @Optional() @Text(2000) externalReference?: string;
  @Optional() @Free() metadata?: JsonObject;
}

class NewAction extends ActionDetails implements ActionBody {
  @Name(200) action!: string;
  @Optional() @Choice('started', 'completed', 'failed') status?: ActionStatus;
  @Optional() @Text(300) skill?: string;
}

class ActionEnd extends ActionDetails implements FinishActionBody {
  @Choice('completed', 'failed') status!: 'completed' | 'failed';
}

/** The number of the run's next entry, if its budgets allow one. */
function nextSeq(work: UnitOfWork, run: Run, newest: { seq: number } | undefined, most: number): number {
  if (run.maxDurationSeconds && work.now > after(run.startedAt, run.maxDurationSeconds)) {
    throw conflict('budget_exceeded', `The run has used its ${run.maxDurationSeconds} seconds.`);
  }
  const seq = (newest?.seq ?? 0) + 1;
  if (seq > most) throw conflict('budget_exceeded', `The run may record ${most} of these at most.`);
  return seq;
}

async function entries<Name extends 'checkpoints' | 'actions'>(
  table: Table<Name>,
  run: Run,
  page: Paging,
): Promise<Page<Records[Name]>> {
  const match = { runId: run.id } as Match<Name>;
  if (page.limit !== undefined || page.cursor !== undefined)
    return table.page(match, page, { oldestFirst: true });
  return { items: await table.all(match, { oldestFirst: true }), nextCursor: null };
}

/** What a run records as it goes. */
@Controller()
export class TraceController {
  @Route('POST /api/v1/runs/{id}/checkpoints', {
    needs: 'tasks.claim',
    status: 201,
    summary: 'Record a checkpoint',
  })
  async checkpoint(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: NewCheckpoint,
  ): Promise<Checkpoint> {
    const { run, task } = await fencedRun(work, id);
    const checkpoint = await work.checkpoints.insert({
      ...work.identity(),
      runId: run.id,
      taskId: task.id,
      createdByPrincipalId: work.caller.id,
      seq: nextSeq(work, run, await work.checkpoints.newest({ runId: run.id }), MAX_CHECKPOINTS),
      kind: body.kind,
      data: body.data ?? {},
      createdAt: work.now,
    });
    work.emitFor(task, 'run.checkpointed', run, { kind: checkpoint.kind, seq: checkpoint.seq });
    return checkpoint;
  }

  @Route('GET /api/v1/runs/{id}/checkpoints', {
    needs: 'tasks.read',
    summary: 'List checkpoints; all of them unless a page is asked for',
  })
  async checkpoints(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Query() page: Paging,
  ): Promise<Page<Checkpoint>> {
    return entries(work.checkpoints, await work.runs.get(id), page);
  }

  @Route('POST /api/v1/runs/{id}/actions', { needs: 'tasks.claim', status: 201, summary: 'Record an action' })
  async act(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: NewAction,
  ): Promise<Action> {
    const { run, task } = await fencedRun(work, id);
    if (run.cancelRequestedAt) throw conflict('run_cancel_requested', 'The run has been asked to stop.');
    const skill = body.skill ? await skillNamed(work, body.skill) : undefined;
    if (skill) await demandListed(work, skill);
    const status = body.status ?? 'completed';
    const most = Math.min(run.maxActions ?? MAX_ACTIONS, MAX_ACTIONS);
    return work.actions.insert({
      ...work.identity(),
      runId: run.id,
      taskId: task.id,
      principalId: work.caller.id,
      sessionId: run.sessionId,
      skillId: skill?.id ?? null,
      seq: nextSeq(work, run, await work.actions.newest({ runId: run.id }), most),
      action: body.action,
      status,
      externalReference: body.externalReference ?? null,
      metadata: body.metadata ?? {},
      startedAt: work.now,
      finishedAt: status === 'started' ? null : work.now,
      createdAt: work.now,
    });
  }

  @Route('POST /api/v1/runs/{id}/actions/{actionId}:finish', {
    needs: 'tasks.claim',
    summary: 'End a started action',
  })
  async finish(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Param('actionId') actionId: string,
    @Body() body: ActionEnd,
  ): Promise<Action> {
    const { run } = await fencedRun(work, id);
    const action = await work.actions.get({ id: actionId.toLowerCase(), runId: run.id });
    if (action.status !== 'started')
      throw conflict('action_already_finished', `The action has ${action.status} already.`);
    return work.actions.update(action, {
      status: body.status,
      externalReference: body.externalReference ?? action.externalReference,
      metadata: { ...action.metadata, ...body.metadata },
      finishedAt: work.now,
    });
  }

  @Route('GET /api/v1/runs/{id}/actions', {
    needs: 'tasks.read',
    summary: 'List actions; all of them unless a page is asked for',
  })
  async actions(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Query() page: Paging,
  ): Promise<Page<Action>> {
    return entries(work.actions, await work.runs.get(id), page);
  }
}
