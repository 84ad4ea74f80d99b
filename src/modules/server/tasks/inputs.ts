import type { TaskInput } from '../../protocol/artifacts.js';
import type { TaskType } from '../../protocol/task-types.js';
import { pick } from '../http/json.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** The type of a required artifact that the task's parent does not have yet. */
export async function missingInput(uow: UnitOfWork, task: StoredTask): Promise<string | undefined> {
  const { parentId, requiredInputs } = task[INTERNAL];
  for (const type of requiredInputs) {
    if (!parentId || !(await uow.artifacts.newest({ taskId: parentId, type }))) return type;
  }
  return undefined;
}

export async function inputsOf(
  uow: UnitOfWork,
  task: StoredTask,
  { artifactSchema }: TaskType,
): Promise<TaskInput[]> {
  const { parentId } = task[INTERNAL];
  if (!parentId) return [];
  const { id, publicId } = await uow.tasks.get(parentId);
  const inputs: TaskInput[] = [];
  for (const { key, type } of artifactSchema.inputs ?? []) {
    const artifact = await uow.artifacts.newest({ taskId: parentId, type });
    if (!artifact) continue;
    inputs.push({
      key,
      artifactId: artifact.id,
      ...pick(artifact, 'type', 'name', 'mediaType', 'sizeBytes', 'sha256', 'contentState', 'uri'),
      sourceTask: { id, publicId, relation: 'parent' },
    });
  }
  return inputs;
}
