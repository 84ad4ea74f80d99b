import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Page } from '../../protocol/common.js';
import type { Skill, SkillImplementation } from '../../protocol/skills.js';
import type { Execution, TaskType } from '../../protocol/task-types.js';
import { unprocessable } from '../http/api-error.js';
import { isObject } from '../http/json.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { Paging } from '../http/shapes.js';
import { checkAcceptance } from '../review/acceptance.js';
import { isPath } from '../review/task-paths.js';
import { skillNamed } from '../skills/skill-access.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { NewSkill, NewTaskType } from './catalog-bodies.js';
import { JsonSchemas } from './json-schemas.js';
import { addSkill } from './skills.js';
import { addTaskType } from './task-types.js';

async function checkExecution(work: UnitOfWork, { skill, version, inputs }: Execution): Promise<void> {
  if (!(await work.skills.find({ name: skill, version }))) {
    throw unprocessable('unknown_skill', `There is no skill ${skill}@${version}. Register it first.`);
  }
  if (inputs != null && !(isObject(inputs) ? Object.values(inputs) : [inputs]).every(isPath)) {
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

@Controller()
export class CatalogController {
  constructor(private readonly schemas: JsonSchemas) {}

  @Route('GET /api/v1/task-types/{id}', {
    needs: 'task_types.read',
    summary: 'Read one version of a task type',
  })
  taskType(@InUnitOfWork() work: UnitOfWork, @Param('id') id: string): Promise<TaskType> {
    return work.taskTypes.get(id);
  }

  @Route('GET /api/ext/task-types', {
    needs: 'task_types.read',
    summary: 'List every version of every task type',
  })
  taskTypes(@InUnitOfWork() work: UnitOfWork, @Query() page: Paging): Promise<Page<TaskType>> {
    return work.taskTypes.page({}, page);
  }

  @Route('POST /api/ext/task-types', {
    needs: 'admin',
    status: 201,
    summary: 'Register the next version of a task type',
  })
  async addTaskType(@InUnitOfWork() work: UnitOfWork, @Body() body: NewTaskType): Promise<TaskType> {
    if (body.fieldSchema) await this.schemas.checked(body.fieldSchema, 'fieldSchema');
    if (body.execution) await checkExecution(work, body.execution);
    await checkAcceptance(work, body.acceptance ?? []);
    await work.takeTurn('catalog');
    return addTaskType(work, body);
  }

  @Route('GET /api/v1/skills/{ref}', {
    needs: ['tasks.read', 'skills.invoke', 'skills.execute'],
    summary: 'Read a skill, named as name@version',
  })
  skill(@InUnitOfWork() work: UnitOfWork, @Param('ref') ref: string): Promise<Skill> {
    return skillNamed(work, ref);
  }

  @Route('GET /api/ext/skills', {
    needs: ['tasks.read', 'skills.invoke', 'skills.execute'],
    summary: 'List skills',
  })
  skills(@InUnitOfWork() work: UnitOfWork, @Query() page: Paging): Promise<Page<Skill>> {
    return work.skills.page({}, page);
  }

  @Route('POST /api/ext/skills', { needs: 'admin', status: 201, summary: 'Register a skill' })
  async addSkill(@InUnitOfWork() work: UnitOfWork, @Body() body: NewSkill): Promise<Skill> {
    checkImplementation(body.contract.implementation);
    await this.schemas.checked(body.contract.inputs, 'contract.inputs');
    await this.schemas.checked(body.contract.outputs, 'contract.outputs');
    await work.takeTurn('catalog');
    return addSkill(work, body);
  }
}
