import type { JsonObject } from '../../protocol/common.js';
import type { CreateNamedTaskBody, ReserveTaskBody, TaskCommandBody } from '../../protocol/ext.js';
import type { TaskEditBody } from '../../protocol/hands-on.js';
import { PUBLIC_ID, UUID } from '../../protocol/ids.js';
import type { RetryBody } from '../../protocol/routing.js';
import {
  type AvailableWorkQuery,
  type CreateTaskBody,
  PRIORITIES,
  type Priority,
  type StatusCategory,
  type TaskQuery,
  type UpdateTaskBody,
} from '../../protocol/tasks.js';
import {
  Anything,
  Choice,
  Flag,
  Int,
  List,
  Name,
  Nested,
  Nullable,
  Optional,
  Pattern,
  PlainObject,
  Text,
  Time,
  Uuid,
} from '../../validation/fields.js';
import { Paging } from '../http/paging-query.js';
import { CheckDto } from '../review/acceptance.js';
import { CATEGORIES } from './task-state.js';

const MAX_DESCRIPTION = 500_000;

/** A UUID would be taken for a task's id. */
const PublicId = (): PropertyDecorator =>
  Pattern(
    new RegExp(`(?!${UUID.source})${PUBLIC_ID.source}`),
    'up to 64 letters, digits, dots, dashes or underscores that can name a git branch, and not a UUID',
  );

export const Predecessors = (): PropertyDecorator => List(Text(100, 1), 50);

class EditableFields {
  @Optional() @Text(MAX_DESCRIPTION) description?: string;
  @Optional() @Choice(...PRIORITIES) priority?: Priority;
  @Optional() @Text(100) status?: string;
  @Nullable() @Uuid() ownerId?: string | null;
  @Nullable() @Text(100) assigneeId?: string | null;
  @Nullable() @Uuid() workspaceId?: string | null;
  @Optional() @PlainObject() customFields?: JsonObject;
  @Optional() @List(Nested(CheckDto), 50) acceptance?: CheckDto[];
}

export class NewTask extends EditableFields implements CreateTaskBody {
  @Name(500) title!: string;
  @Optional() @Text(100) typeKey?: string;
  @Optional() @Int(1) typeVersion?: number;
  @Optional() @Uuid() typeId?: string;
  @Optional() @Time() startDate?: string;
  @Optional() @Time() dueDate?: string;
  @Optional() @Text(100) parentTask?: string;
  @Optional() @Uuid() goalId?: string;
  @Optional() @List(Anything(), 200) evidence?: unknown[];
  @Optional() @PlainObject() origin?: JsonObject;
  @Optional() @PlainObject() requirements?: JsonObject;
}

export class NewNamedTask extends NewTask implements CreateNamedTaskBody {
  @Optional() @PublicId() publicId?: string;
}

export class TaskChanges extends EditableFields implements UpdateTaskBody {
  @Optional() @Name(500) title?: string;
  @Optional() @Uuid() claimId?: string;
  @Optional() @Int() fencingToken?: number;
}

export class TaskEdit implements TaskEditBody {
  @Optional() @Name(500) title?: string;
  @Optional() @Text(MAX_DESCRIPTION) description?: string;
  @Optional() @Choice(...PRIORITIES) priority?: Priority;
  @Nullable() @Text(100) assigneeId?: string | null;
  @Optional() @PlainObject() fields?: JsonObject;
  @Optional() @Predecessors() after?: string[];
  @Nullable() @Time() startDate?: string | null;
  @Optional() @Int(1) expectedVersion?: number;
}

export class Reservation implements ReserveTaskBody {
  @Optional() @PublicId() publicId?: string;
  @Name(500) title!: string;
  @Optional() @Text(MAX_DESCRIPTION) description?: string;
  @Optional() @PlainObject() customFields?: JsonObject;
  @Optional() @Flag() takeOver?: boolean;
}

export class TaskCommand implements TaskCommandBody {
  @Optional() @Text(10_000) comment?: string;
}

export class Retry extends TaskCommand implements RetryBody {
  @Optional() @Name(63) agent?: string;
  @Optional() @Name(255) repository?: string;
  @Optional() @Name(200) model?: string;
}

export class Scope extends Paging {
  @Optional() @Uuid() workspaceId?: string;
  @Optional() @Flag() includeDescendants?: boolean;
  @Optional() @Uuid() projectId?: string;
  @Optional() @Flag() includeSubprojects?: boolean;
  @Optional() @Uuid() assigneeId?: string;
}

export class QueueFilter extends Scope implements AvailableWorkQuery {
  @Optional() @Flag() assignedToMe?: boolean;
  @Optional() @List(Text(100), 50) typeKey?: string[];
}

export class TaskFilter extends Scope implements TaskQuery {
  @Optional() @Text(100) status?: string;
  @Optional() @Choice(...CATEGORIES) systemStatusCategory?: StatusCategory;
  @Optional() @Text(100) typeKey?: string;
  @Optional() @Choice(...PRIORITIES) priority?: Priority;
  @Optional() @Uuid() ownerId?: string;
  @Optional() @Text(200) q?: string;
}
