import { Injectable } from '@nestjs/common';
import type { Page } from '../../protocol/common.js';
import type { Run, RunAndTask } from '../../protocol/runs.js';
import { instructionsOf } from '../catalog/task-types.js';
import { conflict, unprocessable } from '../http/api-error.js';
import { closeClaim, endClaim, fencedClaim } from '../leases/claims.js';
import { Verifier } from '../review/verifier.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { refuseIfGated } from '../tasks/claim-refusals.js';
import { checkTransition, taskKey } from '../tasks/lifecycle.js';
import { isFinished } from '../tasks/task-state.js';
import { hasUnreadMessages } from './deliveries.js';
import type { Cancellation, Failure, NewRun, RunFilter, Success, Suspension } from './run-bodies.js';
import { endRun, fencedRun, ownRun } from './runs.js';

async function checkRevision(uow: UnitOfWork, revisionId: string | undefined): Promise<void> {
  const { agentId } = uow.caller;
  if (!revisionId) {
    if (agentId)
      throw unprocessable('agent_revision_required', 'A registered agent must send agentRevisionId.');
  } else if ((await uow.agentRevisions.find(revisionId))?.agentId !== agentId) {
    throw unprocessable('agent_revision_mismatch', "agentRevisionId is not one of the caller's revisions.");
  }
}

async function checkCompletable(uow: UnitOfWork, task: StoredTask): Promise<void> {
  if (task.status === 'cancelled')
    throw unprocessable('task_cancelled', `${task.publicId} has been cancelled.`);
  checkTransition(task, 'done');
  await refuseIfGated(uow, task);
}

/** Starts and ends runs. */
@Injectable()
export class RunsService {
  constructor(private readonly verifier: Verifier) {}

  async start(uow: UnitOfWork, ref: string, body: NewRun): Promise<Run> {
    const task = await uow.tasks.lock(taskKey(ref));
    const claim = await fencedClaim(uow, task, body);
    if (isFinished(task)) throw unprocessable('task_not_runnable', `${task.publicId} is ${task.status}.`);
    await checkRevision(uow, body.agentRevisionId);
    const previous = await uow.runs.newest({ taskId: task.id });
    if (previous?.status === 'running') {
      if (previous.claimId === claim.id)
        throw conflict('run_already_active', 'This claim has a run already.', { runId: previous.id });
      await endRun(uow, { run: previous, task }, 'failed', { failureReason: 'superseded' });
    }
    const { hash, layers } = instructionsOf(await uow.taskTypes.get(task.typeId));
    const run = await uow.runs.insert({
      ...uow.identity(),
      taskId: task.id,
      claimId: claim.id,
      principalId: claim.holderId,
      sessionId: claim.sessionId,
      fencingToken: claim.fencingToken,
      attempt: (previous?.attempt ?? 0) + 1,
      status: 'running',
      startedAt: uow.now,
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
      createdAt: uow.now,
      updatedAt: uow.now,
    });
    uow.emitFor(task, 'run.started', run, { sessionId: run.sessionId, attempt: run.attempt });
    return run;
  }

  async list(uow: UnitOfWork, filter: RunFilter): Promise<Page<Run>> {
    const { claimId, taskId, status, principalId, agentKey } = filter;
    const agent = agentKey === undefined ? undefined : await uow.agents.get({ key: agentKey });
    if (agent && principalId && agent.principalId !== principalId) return { items: [], nextCursor: null };
    return uow.runs.page({ claimId, taskId, status, principalId: principalId ?? agent?.principalId }, filter);
  }

  async succeed(uow: UnitOfWork, id: string, body: Success): Promise<RunAndTask> {
    const active = await fencedRun(uow, id);
    const { task, claim } = active;
    const run = await endRun(uow, active, 'succeeded', { output: body.output ?? null });
    if (body.completeTask === false) return { run, task };
    await checkCompletable(uow, task);
    // What a person has said up to this moment is for the agent, so the task is queued again in place of its review.
    if (await hasUnreadMessages(uow, task, run))
      return { run, task: (await endClaim(uow, task, claim, 'released', 'new_message')).task };
    await closeClaim(uow, task, claim, 'released', 'completed');
    return { run, task: await this.verifier.handIn(uow, task, run) };
  }

  async fail(uow: UnitOfWork, id: string, body: Failure): Promise<Run> {
    const outcome = { failureReason: body.failureReason ?? 'failed', output: body.output ?? null };
    return endRun(uow, await ownRun(uow, id), 'failed', outcome);
  }

  async cancel(uow: UnitOfWork, id: string, body: Cancellation): Promise<Run> {
    return endRun(uow, await ownRun(uow, id), 'cancelled', { failureReason: body.reason ?? 'cancelled' });
  }

  async suspend(uow: UnitOfWork, id: string, body: Suspension): Promise<RunAndTask> {
    const active = await fencedRun(uow, id);
    const reason = body.reason ?? 'waiting_approval';
    const approval = body.waitingForApprovalId
      ? await uow.approvals.get(body.waitingForApprovalId)
      : undefined;
    const suspension = { reason, waitingForApprovalId: approval?.id ?? null };
    const run = await endRun(uow, active, 'suspended', { metadata: { ...active.run.metadata, suspension } });
    return { run, task: (await endClaim(uow, active.task, active.claim, 'released', reason)).task };
  }
}
