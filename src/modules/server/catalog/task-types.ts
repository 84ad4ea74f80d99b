import type { InstructionLayer, Instructions } from '../../protocol/context.js';
import type { RegisterTaskTypeBody } from '../../protocol/ext.js';
import type { TaskType } from '../../protocol/task-types.js';
import { digestOf } from '../http/json.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { LIFECYCLE } from '../tasks/lifecycle.js';

/** Stores the key's next version. The caller holds the `catalog` lock. */
export async function addTaskType(uow: UnitOfWork, body: RegisterTaskTypeBody): Promise<TaskType> {
  return uow.taskTypes.insert({
    ...uow.identity(),
    key: body.key,
    version: ((await uow.taskTypes.newest({ key: body.key }))?.version ?? 0) + 1,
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
    createdBy: uow.caller.id,
    createdAt: uow.now,
    updatedAt: uow.now,
    package: null,
  });
}

export function instructionsOf({ key, version, instructions }: TaskType): Instructions {
  const layers: InstructionLayer[] = instructions
    ? [{ source: 'taskType', ref: key, version, text: instructions }]
    : [];
  return { layers, hash: digestOf(layers) };
}
