import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Page } from '../../protocol/common.js';
import type { Run, RunAndTask } from '../../protocol/runs.js';
import { instructionsOf } from '../catalog/task-types.js';
import { conflict, unprocessable } from '../http/api-error.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { closeClaim, endClaim, fencedClaim } from '../leases/claims.js';
import { refuseIfGated } from '../review/approvals.js';
import { Verifier } from '../review/verifier.js';
import type { StoredTask } from '../store/records.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { checkTransition, taskKey } from '../tasks/lifecycle.js';
import { isFinished } from '../tasks/task-state.js';
import { Cancellation, Failure, NewRun, RunFilter, Success, Suspension } from './run-bodies.js';
import { endRun, fencedRun, ownRun } from './runs.js';

async function checkRevision(work: UnitOfWork, revisionId: string | undefined): Promise<void> {
  const { agentId } = work.caller;
  if (!revisionId) {
    if (agentId)
      throw unprocessable('agent_revision_required', 'A registered agent must send agentRevisionId.');
  } else if ((await work.agentRevisions.find(revisionId))?.agentId !== agentId) {
    throw unprocessable('agent_revision_mismatch', "agentRevisionId is not one of the caller's revisions.");
  }
}

async function checkCompletable(work: UnitOfWork, task: StoredTask): Promise<void> {
  if (task.status === 'cancelled')
    throw unprocessable('task_cancelled', `${task.publicId} has been cancelled.`);
  checkTransition(task, 'done');
  await refuseIfGated(work, task);
}

@Controller()
export class RunsController {
  constructor(private readonly verifier: Verifier) {}

  @Route('POST /api/v1/tasks/{ref}:start-run', {
    needs: 'tasks.claim',
    status: 201,
    summary: 'Start a run under a claim',
  })
  async start(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Body() body: NewRun,
  ): Promise<Run> {
    const task = await work.tasks.lock(taskKey(ref));
    const claim = await fencedClaim(work, task, body);
    if (isFinished(task)) throw unprocessable('task_not_runnable', `${task.publicId} is ${task.status}.`);
    await checkRevision(work, body.agentRevisionId);
    const previous = await work.runs.newest({ taskId: task.id });
    if (previous?.status === 'running') {
      if (previous.claimId === claim.id)
        throw conflict('run_already_active', 'This claim has a run already.', { runId: previous.id });
      await endRun(work, { run: previous, task }, 'failed', { failureReason: 'superseded' });
    }
    const { hash, layers } = instructionsOf(await work.taskTypes.get(task.typeId));
    const run = await work.runs.insert({
      ...work.identity(),
      taskId: task.id,
      claimId: claim.id,
      principalId: claim.holderId,
      sessionId: claim.sessionId,
      fencingToken: claim.fencingToken,
      attempt: (previous?.attempt ?? 0) + 1,
      status: 'running',
      startedAt: work.now,
      finishedAt: null,
      input: body.input ?? null,
      output: null,
      failureReason: null,
      cancelRequestedAt: null,
      cancelRequestedBy: null,
      maxDurationSeconds: body.maxDurationSeconds ?? null,
      maxActions: body.maxActions ?? null,
      metadata: body.metadata ?? {},
      instructionsHash: hash,
      instructionsRefs: Object.fromEntries(
        layers.map(({ source, ref, version }) => [source, { ref, version }]),
      ),
      agentRevisionId: body.agentRevisionId ?? null,
      version: 1,
      createdAt: work.now,
      updatedAt: work.now,
    });
    work.emitFor(task, 'run.started', run, { sessionId: run.sessionId, attempt: run.attempt });
    return run;
  }

  @Route('GET /api/v1/runs', { needs: 'tasks.read', summary: 'List runs, newest first' })
  async list(@InUnitOfWork() work: UnitOfWork, @Query() filter: RunFilter): Promise<Page<Run>> {
    const { claimId, taskId, status, principalId, agentKey } = filter;
    const agent = agentKey === undefined ? undefined : await work.agents.get({ key: agentKey });
    if (agent && principalId && agent.principalId !== principalId) return { items: [], nextCursor: null };
    return work.runs.page(
      { claimId, taskId, status, principalId: principalId ?? agent?.principalId },
      filter,
    );
  }

  @Route('GET /api/v1/runs/{id}', { needs: 'tasks.read', summary: 'Read a run' })
  get(@InUnitOfWork() work: UnitOfWork, @Param('id') id: string): Promise<Run> {
    return work.runs.get(id);
  }

  @Route('POST /api/v1/runs/{id}:succeed', {
    needs: 'tasks.claim',
    summary: 'End a run well, and hand its task in',
  })
  async succeed(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: Success,
  ): Promise<RunAndTask> {
    const active = await fencedRun(work, id);
    const { task, claim } = active;
    const run = await endRun(work, active, 'succeeded', { output: body.output ?? null });
    if (body.completeTask === false) return { run, task };
    await checkCompletable(work, task);
    await closeClaim(work, task, claim, 'released', 'completed');
    return { run, task: await this.verifier.handIn(work, task, run) };
  }

  @Route('POST /api/v1/runs/{id}:fail', {
    needs: ['tasks.claim', 'claims.manage'],
    summary: 'End a run as failed; its claim stays',
  })
  async fail(@InUnitOfWork() work: UnitOfWork, @Param('id') id: string, @Body() body: Failure): Promise<Run> {
    const outcome = { failureReason: body.failureReason ?? 'failed', output: body.output ?? null };
    return endRun(work, await ownRun(work, id), 'failed', outcome);
  }

  @Route('POST /api/v1/runs/{id}:cancel', {
    needs: ['tasks.claim', 'claims.manage'],
    summary: 'End a run as cancelled; its claim stays',
  })
  async cancel(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: Cancellation,
  ): Promise<Run> {
    return endRun(work, await ownRun(work, id), 'cancelled', { failureReason: body.reason ?? 'cancelled' });
  }

  @Route('POST /api/v1/runs/{id}:suspend', {
    needs: 'tasks.claim',
    summary: 'End a run that must wait, and release its claim',
  })
  async suspend(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: Suspension,
  ): Promise<RunAndTask> {
    const active = await fencedRun(work, id);
    const reason = body.reason ?? 'waiting_approval';
    const approval = body.waitingForApprovalId
      ? await work.approvals.get(body.waitingForApprovalId)
      : undefined;
    const suspension = { reason, waitingForApprovalId: approval?.id ?? null };
    const run = await endRun(work, active, 'suspended', { metadata: { ...active.run.metadata, suspension } });
    return { run, task: (await endClaim(work, active.task, active.claim, 'released', reason)).task };
  }
}
