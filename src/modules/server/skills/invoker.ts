import { Injectable } from '@nestjs/common';
import type { Invocation } from '../../protocol/skills.js';
import { JsonSchemas } from '../catalog/json-schemas.js';
import { ApiError, conflict, unprocessable } from '../http/api-error.js';
import { digestOf } from '../http/json.js';
import { fencedRun } from '../runs/runs.js';
import type { StoredSkill, StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import type { SkillCall } from './invocation-bodies.js';
import { excessOf, queueInvocation } from './invocations.js';
import { authorise } from './skill-access.js';

async function taskOf(work: UnitOfWork, { taskId, runId }: SkillCall): Promise<StoredTask | undefined> {
  const named = taskId ? await work.tasks.lock(taskKey(taskId)) : undefined;
  if (!runId) return named;
  const { task } = await fencedRun(work, runId);
  if (named && named.id !== task.id)
    throw unprocessable('validation_error', `The run is not one of ${named.publicId}.`);
  return task;
}

async function isExecution(
  work: UnitOfWork,
  skill: StoredSkill,
  task: StoredTask | undefined,
  { runId }: SkillCall,
): Promise<boolean> {
  const execution = task && runId ? (await work.taskTypes.get(task.typeId)).execution : null;
  return execution?.skill === skill.name && execution.version === skill.version;
}

async function repeated(
  work: UnitOfWork,
  skill: StoredSkill,
  { idempotencyKey, inputs }: SkillCall,
): Promise<Invocation | undefined> {
  if (!idempotencyKey) return undefined;
  await work.skills.lock(skill.id);
  const earlier = await work.invocations.find({ idempotencyKey, skillId: skill.id });
  if (
    !earlier ||
    (earlier.authorityPrincipalId === work.caller.id && digestOf(earlier.inputs) === digestOf(inputs))
  )
    return earlier;
  throw conflict('idempotency_key_reuse', 'This idempotencyKey was used for a different call.');
}

/** Queues the calls that principals ask for. */
@Injectable()
export class Invoker {
  constructor(private readonly schemas: JsonSchemas) {}

  async invoke(
    work: UnitOfWork,
    skill: StoredSkill,
    call: SkillCall,
  ): Promise<{ invocation: Invocation; isNew: boolean }> {
    const earlier = await repeated(work, skill, call);
    if (earlier) return { invocation: earlier, isNew: false };
    const task = await taskOf(work, call);
    const executes = await isExecution(work, skill, task, call);
    const authorizationBasis = await authorise(work, skill, task, call, executes);
    await this.checkInputs(skill, call);
    if (executes && (await work.invocations.find({ runId: call.runId, skillId: skill.id }))) {
      throw conflict('execution_already_invoked', "This run has called its task's skill already.");
    }
    const invocation = await queueInvocation(work, task, skill, {
      inputs: call.inputs,
      requestedBy: call.runId ? { kind: 'run', ref: call.runId } : { kind: 'principal', ref: work.caller.id },
      authorityPrincipalId: work.caller.id,
      authorizationBasis,
      idempotencyKey: call.idempotencyKey ?? null,
      runId: call.runId ?? null,
    });
    return { invocation, isNew: true };
  }

  private async checkInputs({ contract }: StoredSkill, { inputs, idempotencyKey }: SkillCall): Promise<void> {
    if (contract.idempotency === 'required' && !idempotencyKey) {
      throw unprocessable('validation_error', 'This skill needs an idempotencyKey.');
    }
    const problem = excessOf(inputs) ?? (await this.schemas.problemWith(contract.inputs, inputs));
    if (problem) throw new ApiError(400, 'invalid_skill_inputs', `The input ${problem}.`);
  }
}
