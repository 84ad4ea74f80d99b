import { Injectable } from '@nestjs/common';
import { shapeFault } from '../../protocol/skill-data.js';
import type { Invocation } from '../../protocol/skills.js';
import { JsonSchemas } from '../catalog/json-schemas.js';
import { ApiError, conflict, unprocessable } from '../http/api-error.js';
import { digestOf } from '../http/json.js';
import { fencedRun } from '../runs/runs.js';
import type { StoredSkill, StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import type { SkillCall } from './invocation-bodies.js';
import { queueInvocation } from './invocations.js';
import { authorise, skillNamed } from './skill-access.js';

async function taskOf(uow: UnitOfWork, { taskId, runId }: SkillCall): Promise<StoredTask | undefined> {
  const named = taskId ? await uow.tasks.lock(taskKey(taskId)) : undefined;
  if (!runId) return named;
  const { task } = await fencedRun(uow, runId);
  if (named && named.id !== task.id)
    throw unprocessable('validation_error', `The run is not one of ${named.publicId}.`);
  return task;
}

async function isExecution(
  uow: UnitOfWork,
  skill: StoredSkill,
  task: StoredTask | undefined,
  { runId }: SkillCall,
): Promise<boolean> {
  const execution = task && runId ? (await uow.taskTypes.get(task.typeId)).execution : null;
  return execution?.skill === skill.name && execution.version === skill.version;
}

async function repeated(
  uow: UnitOfWork,
  skill: StoredSkill,
  { idempotencyKey, inputs }: SkillCall,
): Promise<Invocation | undefined> {
  if (!idempotencyKey) return undefined;
  await uow.skills.lock(skill.id);
  const earlier = await uow.invocations.find({ idempotencyKey, skillId: skill.id });
  if (
    !earlier ||
    (earlier.authorityPrincipalId === uow.caller.id && digestOf(earlier.inputs) === digestOf(inputs))
  )
    return earlier;
  throw conflict('idempotency_key_reuse', 'This idempotencyKey was used for a different call.');
}

/** Queues the calls that principals ask for. */
@Injectable()
export class Invoker {
  constructor(private readonly schemas: JsonSchemas) {}

  async invoke(
    uow: UnitOfWork,
    ref: string,
    call: SkillCall,
  ): Promise<{ invocation: Invocation; isNew: boolean }> {
    const skill = await skillNamed(uow, ref);
    const earlier = await repeated(uow, skill, call);
    if (earlier) return { invocation: earlier, isNew: false };
    const task = await taskOf(uow, call);
    const executes = await isExecution(uow, skill, task, call);
    const authorizationBasis = await authorise(uow, skill, task, call, executes);
    await this.checkInputs(skill, call);
    if (executes && (await uow.invocations.find({ runId: call.runId, skillId: skill.id }))) {
      throw conflict('execution_already_invoked', "This run has called its task's skill already.");
    }
    const invocation = await queueInvocation(uow, task, skill, {
      inputs: call.inputs,
      requestedBy: call.runId ? { kind: 'run', ref: call.runId } : { kind: 'principal', ref: uow.caller.id },
      authorityPrincipalId: uow.caller.id,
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
    const problem = shapeFault(inputs) ?? (await this.schemas.problemWith(contract.inputs, inputs));
    if (problem) throw new ApiError(400, 'invalid_skill_inputs', `The input ${problem}.`);
  }
}
