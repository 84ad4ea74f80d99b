import { Injectable } from '@nestjs/common';
import type {
  ContextCheckpoint,
  Instructions,
  RunContext,
  WorkContext,
  WorkContextBody,
} from '../../protocol/context.js';
import { instructionsOf } from '../catalog/task-types.js';
import { eventCursor, newestSequence } from '../events/event-log.js';
import { pick } from '../http/json.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { inputsOf } from '../tasks/inputs.js';
import { taskKey } from '../tasks/lifecycle.js';
import { openMessages } from './control-messages.js';
import { harnessContext } from './harness-context.js';

const RECENT = { limit: 50 };

interface Briefing {
  readonly focus: Pick<RunContext, 'task' | 'artifacts' | 'inputs'>;
  readonly instructions: Instructions;
}

async function briefingOf(uow: UnitOfWork, task: StoredTask): Promise<Briefing> {
  const type = await uow.taskTypes.get(task.typeId);
  const artifacts = await uow.artifacts.all({ taskId: task.id }, RECENT);
  return {
    instructions: instructionsOf(type),
    focus: {
      task: pick(
        task,
        'id',
        'publicId',
        'title',
        'description',
        'status',
        'priority',
        'workspaceId',
        'version',
        'claimEpoch',
      ),
      artifacts: artifacts.map((artifact) =>
        pick(artifact, 'id', 'type', 'name', 'uri', 'runId', 'supersedesArtifactId', 'createdAt'),
      ),
      inputs: await inputsOf(uow, task, type),
    },
  };
}

async function recentCheckpoints(uow: UnitOfWork, taskId: string): Promise<ContextCheckpoint[]> {
  const checkpoints = await uow.checkpoints.all({ taskId }, RECENT);
  const runs = await uow.runs.withIds([...new Set(checkpoints.map(({ runId }) => runId))]);
  return checkpoints.map((checkpoint) => ({
    ...pick(checkpoint, 'id', 'runId', 'seq', 'kind', 'data', 'createdAt'),
    runAttempt: runs.find(({ id }) => id === checkpoint.runId)?.attempt ?? 0,
  }));
}

/** Gathers what a run's prompt is made from. */
@Injectable()
export class ContextService {
  async forRun(uow: UnitOfWork, id: string): Promise<RunContext> {
    const cursor = eventCursor(await newestSequence(uow));
    const run = await uow.runs.get(id);
    const task = await uow.tasks.get(run.taskId);
    const { focus, instructions } = await briefingOf(uow, task);
    const { parentId } = task[INTERNAL];
    return {
      run: pick(
        run,
        'id',
        'taskId',
        'claimId',
        'status',
        'attempt',
        'fencingToken',
        'input',
        'maxDurationSeconds',
        'maxActions',
        'cancelRequestedAt',
        'startedAt',
        'instructionsHash',
        'instructionsRefs',
      ),
      instructions,
      ...focus,
      workspace: null,
      claim: pick(
        await uow.claims.get(run.claimId),
        'id',
        'status',
        'fencingToken',
        'expiresAt',
        'sessionId',
      ),
      checkpoints: await recentCheckpoints(uow, task.id),
      requirements: { roles: [], capabilities: [], skills: [] },
      relations: parentId ? [{ id: task.id, fromTaskId: task.id, toTaskId: parentId, type: 'parent' }] : [],
      approvals: await uow.approvals.all({ taskId: task.id }, RECENT),
      pendingControlMessages: await openMessages(uow, run),
      childHandles: { items: [], hasMore: false },
      availableSkills: [],
      eventCursor: cursor,
    };
  }

  async forTask(uow: UnitOfWork, body: WorkContextBody): Promise<WorkContext> {
    const reference = body.task ?? (body.runId && (await uow.runs.get(body.runId)).taskId);
    const briefing = reference ? await briefingOf(uow, await uow.tasks.get(taskKey(reference))) : undefined;
    return {
      operational: { ...(await harnessContext(uow, RECENT)), focus: briefing?.focus ?? null },
      instructions: briefing?.instructions ?? null,
      memory: null,
      memoryStatus: 'disabled',
      memoryTraceId: null,
      freshness: { operationalAt: uow.now },
      warnings: [],
    };
  }
}
