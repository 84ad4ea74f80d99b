import { Injectable } from '@nestjs/common';
import { isPath } from '../../protocol/json-path.js';
import type { Skill, SkillImplementation } from '../../protocol/skills.js';
import type { Execution, TaskType } from '../../protocol/task-types.js';
import { isData } from '../../validation/problems.js';
import { unprocessable } from '../http/api-error.js';
import { checkAcceptance } from '../review/acceptance.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { NewSkill, NewTaskType } from './catalog-bodies.js';
import { JsonSchemas } from './json-schemas.js';
import { addSkill } from './skills.js';
import { addTaskType } from './task-types.js';

async function checkExecution(uow: UnitOfWork, { skill, version, inputs }: Execution): Promise<void> {
  if (!(await uow.skills.find({ name: skill, version }))) {
    throw unprocessable('unknown_skill', `There is no skill ${skill}@${version}. Register it first.`);
  }
  if (inputs != null && !(isData(inputs) ? Object.values(inputs) : [inputs]).every(isPath)) {
    throw unprocessable(
      'validation_error',
      'execution.inputs must be a path such as $.customFields, or a map of paths.',
    );
  }
}

function checkImplementation({ protocol, endpoint, entrypoint }: SkillImplementation): void {
  if (protocol === 'local' ? /^[^\s:]+:[\w$]+$/.test(entrypoint ?? '') : endpoint) return;
  const need = protocol === 'local' ? 'an entrypoint such as module.path:function' : 'an endpoint';
  throw unprocessable('validation_error', `A skill of the protocol ${protocol} needs ${need}.`);
}

/** Registers task types and skills. */
@Injectable()
export class CatalogService {
  constructor(private readonly schemas: JsonSchemas) {}

  async registerTaskType(uow: UnitOfWork, body: NewTaskType): Promise<TaskType> {
    if (body.fieldSchema) await this.schemas.checked(body.fieldSchema, 'fieldSchema');
    if (body.execution) await checkExecution(uow, body.execution);
    await checkAcceptance(uow, body.acceptance ?? []);
    await uow.acquireLock('catalog');
    return addTaskType(uow, body);
  }

  async registerSkill(uow: UnitOfWork, body: NewSkill): Promise<Skill> {
    checkImplementation(body.contract.implementation);
    await this.schemas.checked(body.contract.inputs, 'contract.inputs');
    await this.schemas.checked(body.contract.outputs, 'contract.outputs');
    await uow.acquireLock('catalog');
    return addSkill(uow, body);
  }
}
