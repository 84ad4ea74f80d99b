import type { InstructionLayer, Instructions } from '../../protocol/context.js';
import type { RegisterTaskTypeBody } from '../../protocol/ext.js';
import type { TaskType } from '../../protocol/task-types.js';
import { digestOf } from '../http/json.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { LIFECYCLE } from '../tasks/lifecycle.js';

/** Stores the key's next version. The caller has the `catalog` turn. */
export async function addTaskType(work: UnitOfWork, body: RegisterTaskTypeBody): Promise<TaskType> {
  return work.taskTypes.insert({
    ...work.identity(),
    key: body.key,
    version: ((await work.taskTypes.newest({ key: body.key }))?.version ?? 0) + 1,
    displayName: body.displayName ?? body.key,
    description: body.description ?? '',
    fieldSchema: body.fieldSchema ?? {},
    lifecycleSchema: LIFECYCLE,
    execution: body.execution ?? null,
    approvalSchema: {},
    contextSchema: {},
    instructions: body.instructions ?? '',
    completionSchema: {},
    artifactSchema: {
      inputs: body.artifactSchema?.inputs ?? [],
      outputs: body.artifactSchema?.outputs ?? [],
    },
    acceptance: body.acceptance ?? [],
    executorRoles: [],
    status: 'active',
    createdBy: work.caller.id,
    createdAt: work.now,
    updatedAt: work.now,
    package: null,
  });
}

export function instructionsOf({ key, version, instructions }: TaskType): Instructions {
  const layers: InstructionLayer[] = instructions
    ? [{ source: 'taskType', ref: key, version, text: instructions }]
    : [];
  return { layers, hash: digestOf(layers) };
}
