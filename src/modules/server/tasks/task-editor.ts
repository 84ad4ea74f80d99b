import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { budgetFieldProblem } from '../../protocol/budgets.js';
import type { JsonObject } from '../../protocol/common.js';
import { MODEL_FIELD, REPOSITORY_FIELD } from '../../protocol/routing.js';
import type { TaskType } from '../../protocol/task-types.js';
import type { TaskOrderBody } from '../../protocol/team.js';
import { JsonSchemas } from '../catalog/json-schemas.js';
import { conflict, unprocessable } from '../http/api-error.js';
import { sizeOf, withoutUndefined } from '../http/json.js';
import { fencedClaim, liveClaim } from '../leases/claims.js';
import { TaskRouting } from '../repositories/task-routing.js';
import { checkAcceptance } from '../review/acceptance.js';
import { withdrawVerification } from '../review/attempts.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { agentNamed, assigneeNamed, knownPrincipal } from './assignees.js';
import { askedStatus, checkTransition, inStatus, revise, taskKey } from './lifecycle.js';
import type { NewOrderedTask } from './order-bodies.js';
import { checkedStart, findPredecessors, linkTo, reorder, withInheritedBase } from './order.js';
import type { NewNamedTask, TaskChanges } from './task-bodies.js';
import { isUnderVerification } from './task-state.js';

const MAX_FIELDS_BYTES = 64 * 1024;

async function typeFor(uow: UnitOfWork, { typeId, typeKey, typeVersion }: NewNamedTask): Promise<TaskType> {
  const key = typeKey ?? 'task';
  const type = await (typeId
    ? uow.taskTypes.find(typeId)
    : uow.taskTypes.newest({ key, version: typeVersion ?? undefined }));
  if (type) return type;
  throw unprocessable(
    'unknown_task_type',
    `There is no task type ${typeId ?? key}${typeVersion ? ` of version ${typeVersion}` : ''}.`,
  );
}

/** The counter's row lock also keeps two new tasks from taking one chosen id. */
async function freePublicId(uow: UnitOfWork, chosen: string | null | undefined): Promise<string> {
  for (;;) {
    const step = chosen ? 0 : 1;
    const { value } = await uow.sql
      .insertInto('counters')
      .values({ name: 'tasks', value: step })
      .onConflict((existing) =>
        existing.column('name').doUpdateSet({ value: sql`counters.value + ${sql.lit(step)}` }),
      )
      .returning('value')
      .executeTakeFirstOrThrow();
    const publicId = chosen ?? `TASK-${String(value).padStart(6, '0')}`;
    if (!(await uow.tasks.find({ publicId }))) return publicId;
    if (chosen) throw conflict('public_id_taken', `There is a task ${chosen} already.`);
  }
}

async function checkMayEdit(
  uow: UnitOfWork,
  task: StoredTask,
  { claimId, fencingToken }: TaskChanges,
): Promise<void> {
  if (claimId != null && fencingToken != null) await fencedClaim(uow, task, { claimId, fencingToken });
  else if (await liveClaim(uow, task)) {
    throw conflict(
      'task_claimed',
      `${task.publicId} is claimed. Only its holder can change it, with claimId and fencingToken.`,
    );
  }
}

/** Any task may have a repository and a model, whatever its type's schema says of other fields. */
function ownFields({ fieldSchema }: TaskType, fields: JsonObject): JsonObject {
  const isOwn = (name: string): boolean =>
    ![REPOSITORY_FIELD, MODEL_FIELD].includes(name) || JSON.stringify(fieldSchema).includes(`"${name}"`);
  return Object.fromEntries(Object.entries(fields).filter(([name]) => isOwn(name)));
}

/** Creates and edits tasks. */
@Injectable()
export class TaskEditor {
  constructor(
    private readonly schemas: JsonSchemas,
    private readonly routing: TaskRouting,
  ) {}

  async create(
    uow: UnitOfWork,
    body: NewOrderedTask,
    reservedFor: string | null = null,
  ): Promise<StoredTask> {
    if (Object.values(body.requirements ?? {}).flat().length > 0) {
      throw unprocessable(
        'validation_error',
        'The built-in server has no roles or capabilities to require. Assign the task instead.',
      );
    }
    const type = await typeFor(uow, body);
    const agent = await agentNamed(uow, body.assigneeId);
    const parent = body.parentTask ? await uow.tasks.get(taskKey(body.parentTask)) : undefined;
    const assigneeId = agent?.principalId ?? (await knownPrincipal(uow, body.assigneeId)) ?? null;
    const given = await this.checkedFields(type, body.customFields ?? {});
    const { customFields, repository } = reservedFor
      ? { customFields: given, repository: undefined }
      : await this.routing.route(uow, { type, assigneeId, customFields: given, earlier: parent });
    const predecessors = await findPredecessors(uow, body.after ?? [], body.publicId);
    const task = await uow.tasks.insert({
      ...uow.identity(),
      workspaceId: body.workspaceId ?? agent?.workspaceId ?? null,
      projectId: null,
      typeId: type.id,
      typeKey: type.key,
      typeVersion: type.version,
      title: body.title,
      description: body.description ?? '',
      ...inStatus(askedStatus(body.status ?? 'todo')),
      priority: body.priority ?? 'medium',
      ownerId: (await knownPrincipal(uow, body.ownerId)) ?? null,
      assigneeId,
      customFields: withInheritedBase(customFields, predecessors),
      startDate: checkedStart(body.startDate),
      dueDate: body.dueDate ?? null,
      goalId: body.goalId ?? null,
      origin: body.origin ?? {},
      acceptance: await checkAcceptance(uow, body.acceptance ?? []),
      evidence: body.evidence ?? [],
      publicId: await freePublicId(uow, body.publicId),
      version: 1,
      claimEpoch: 0,
      activeClaimId: null,
      createdBy: uow.caller.id,
      createdAt: uow.now,
      updatedAt: uow.now,
      completedAt: null,
      verification: null,
      [INTERNAL]: {
        reservedFor,
        repository,
        parentId: parent?.id ?? null,
        requiredInputs: (type.artifactSchema.inputs ?? [])
          .filter(({ required }) => required)
          .map((input) => input.type),
        failedVerifications: 0,
      },
    });
    await linkTo(uow, task, predecessors);
    uow.emitFor(task, 'task.created', task, { publicId: task.publicId });
    return task;
  }

  /** Refused if `expectedVersion` is given and the task is at another. */
  async update(
    uow: UnitOfWork,
    ref: string,
    body: TaskChanges,
    expectedVersion?: number,
    { despiteClaim = false, order = {} }: { despiteClaim?: boolean; order?: TaskOrderBody } = {},
  ): Promise<StoredTask> {
    const task = await uow.tasks.lock(taskKey(ref));
    if (expectedVersion !== undefined && task.version !== expectedVersion) {
      throw conflict('version_conflict', `${task.publicId} has changed. Read it again.`, {
        currentVersion: task.version,
      });
    }
    if (!despiteClaim) await checkMayEdit(uow, task, body);
    const changes = withoutUndefined({
      title: body.title ?? undefined,
      description: body.description ?? undefined,
      priority: body.priority ?? undefined,
      workspaceId: body.workspaceId,
      ownerId: await knownPrincipal(uow, body.ownerId),
      assigneeId: await assigneeNamed(uow, body.assigneeId),
      customFields: body.customFields
        ? await this.checkedFields(await uow.taskTypes.get(task.typeId), body.customFields)
        : undefined,
      acceptance: body.acceptance ? await checkAcceptance(uow, body.acceptance) : undefined,
      ...(await this.statusChange(uow, task, body.status ?? task.status)),
    });
    const routed = { ...changes, ...(await this.rerouted(uow, task, changes)) };
    const ordered = await reorder(uow, { ...task, ...routed }, order);
    uow.emitFor(task, 'task.updated', task, {
      fields: Object.keys({ ...changes, ...withoutUndefined(order) }),
    });
    return revise(uow, task, { ...routed, ...ordered });
  }

  async checkedFields(type: TaskType, fields: JsonObject): Promise<JsonObject> {
    const problem =
      sizeOf(fields) > MAX_FIELDS_BYTES
        ? 'is larger than 64 KiB'
        : (budgetFieldProblem(fields) ??
          (await this.schemas.problemWith(type.fieldSchema, ownFields(type, fields))));
    if (problem) throw unprocessable('custom_fields_invalid', `customFields ${problem}.`);
    return fields;
  }

  /** Another agent or other fields must fit each other, as those of a new task must. */
  private async rerouted(
    uow: UnitOfWork,
    task: StoredTask,
    changes: Partial<StoredTask>,
  ): Promise<Partial<StoredTask>> {
    const { assigneeId, customFields } = { ...task, ...changes };
    const isSame = assigneeId === task.assigneeId && isDeepStrictEqual(customFields, task.customFields);
    if (isSame || task[INTERNAL].reservedFor) return {};
    const type = await uow.taskTypes.get(task.typeId);
    const route = await this.routing.route(uow, { type, assigneeId, customFields, earlier: task });
    return {
      customFields: route.customFields,
      [INTERNAL]: { ...task[INTERNAL], repository: route.repository },
    };
  }

  private async statusChange(uow: UnitOfWork, task: StoredTask, asked: string): Promise<Partial<StoredTask>> {
    if (asked === task.status) return {};
    const status = askedStatus(asked);
    checkTransition(task, status);
    if (isUnderVerification(task) && status !== 'cancelled') {
      throw conflict(
        'verification_pending',
        `${task.publicId} is being checked. Decide its review, or cancel it.`,
      );
    }
    return { ...inStatus(status), ...(await withdrawVerification(uow, task)) };
  }
}
