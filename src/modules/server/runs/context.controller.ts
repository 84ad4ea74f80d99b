import { Body, Controller, Param, Query } from '@nestjs/common';
import type {
  ContextCheckpoint,
  Instructions,
  RunContext,
  WorkContext,
  WorkContextBody,
} from '../../protocol/context.js';
import type { HarnessContext, HarnessContextQuery } from '../../protocol/identity.js';
import { instructionsOf } from '../catalog/task-types.js';
import { eventCursor, newestSequence } from '../events/event-log.js';
import { Flag, Int, Optional, Text, Uuid } from '../http/fields.js';
import { pick } from '../http/json.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { BodyShape, QueryShape } from '../http/shapes.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { inputsOf } from '../tasks/inputs.js';
import { taskKey } from '../tasks/lifecycle.js';
import { openMessages } from './control-messages.js';
import { harnessContext } from './harness-context.js';

const RECENT = { limit: 50 };

class SessionChoice extends QueryShape implements HarnessContextQuery {
  @Optional() @Uuid() sessionId?: string;
}

class ContextRequest extends BodyShape implements WorkContextBody {
  @Optional() @Text(100) task?: string;
  @Optional() @Uuid() runId?: string;
  @Optional() @Text(2000) query?: string;
  @Optional() @Flag() includeMemory?: boolean;
  @Optional() @Uuid() workspaceId?: string;
  @Optional() @Uuid() projectId?: string;
  @Optional() @Flag() includeSubprojects?: boolean;
  @Optional() @Int(1) maxTokens?: number;
}

interface Briefing {
  readonly focus: Pick<RunContext, 'task' | 'artifacts' | 'inputs'>;
  readonly instructions: Instructions;
}

async function briefingOf(work: UnitOfWork, task: StoredTask): Promise<Briefing> {
  const type = await work.taskTypes.get(task.typeId);
  const artifacts = await work.artifacts.all({ taskId: task.id }, RECENT);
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
      inputs: await inputsOf(work, task, type),
    },
  };
}

async function recentCheckpoints(work: UnitOfWork, taskId: string): Promise<ContextCheckpoint[]> {
  const checkpoints = await work.checkpoints.all({ taskId }, RECENT);
  const runs = await work.runs.withIds([...new Set(checkpoints.map(({ runId }) => runId))]);
  return checkpoints.map((checkpoint) => ({
    ...pick(checkpoint, 'id', 'runId', 'seq', 'kind', 'data', 'createdAt'),
    runAttempt: runs.find(({ id }) => id === checkpoint.runId)?.attempt ?? 0,
  }));
}

@Controller()
export class ContextController {
  @Route('GET /api/v1/harness/context', {
    needs: null,
    summary: 'Who the caller is, and what it has in hand',
  })
  harness(@InUnitOfWork() work: UnitOfWork, @Query() { sessionId }: SessionChoice): Promise<HarnessContext> {
    return harnessContext(work, { sessionId });
  }

  @Route('GET /api/v1/runs/{id}/context', { needs: 'tasks.read', summary: 'What a run needs for its prompt' })
  async run(@InUnitOfWork() work: UnitOfWork, @Param('id') id: string): Promise<RunContext> {
    const cursor = eventCursor(await newestSequence(work));
    const run = await work.runs.get(id);
    const task = await work.tasks.get(run.taskId);
    const { focus, instructions } = await briefingOf(work, task);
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
        await work.claims.get(run.claimId),
        'id',
        'status',
        'fencingToken',
        'expiresAt',
        'sessionId',
      ),
      checkpoints: await recentCheckpoints(work, task.id),
      requirements: { roles: [], capabilities: [], skills: [] },
      relations: parentId ? [{ id: task.id, fromTaskId: task.id, toTaskId: parentId, type: 'parent' }] : [],
      approvals: await work.approvals.all({ taskId: task.id }, RECENT),
      pendingControlMessages: await openMessages(work, run),
      childHandles: { items: [], hasMore: false },
      availableSkills: [],
      eventCursor: cursor,
    };
  }

  @Route('POST /api/v1/context', {
    needs: 'tasks.read',
    readsOnly: true,
    summary: "The caller's context with a task in focus; this server has no memory",
  })
  async work(@InUnitOfWork() work: UnitOfWork, @Body() body: ContextRequest): Promise<WorkContext> {
    const reference = body.task ?? (body.runId && (await work.runs.get(body.runId)).taskId);
    const briefing = reference ? await briefingOf(work, await work.tasks.get(taskKey(reference))) : undefined;
    return {
      operational: { ...(await harnessContext(work, RECENT)), focus: briefing?.focus ?? null },
      instructions: briefing?.instructions ?? null,
      memory: null,
      memoryStatus: 'disabled',
      memoryTraceId: null,
      freshness: { operationalAt: work.now },
      warnings: [],
    };
  }
}
