import type { CreateNamedTaskBody, ReserveTaskBody, TaskCommandBody } from '../../protocol/ext.js';
import type { JsonObject } from '../../protocol/common.js';
import type {
  AvailableWorkQuery,
  CreateTaskBody,
  Priority,
  StatusCategory,
  TaskQuery,
  UpdateTaskBody,
} from '../../protocol/tasks.js';
import {
  Choice,
  Flag,
  Free,
  Int,
  List,
  Name,
  Of,
  Optional,
  Pattern,
  Text,
  Texts,
  Time,
  Uuid,
} from '../http/fields.js';
import { BodyShape, Paging } from '../http/shapes.js';
import { CheckShape } from '../review/acceptance.js';
import { CATEGORIES, PRIORITIES } from './task-state.js';

const MAX_DESCRIPTION = 500_000;

/** It names a folder and a branch, and must not be taken for a task's id. */
const PublicId = (): PropertyDecorator =>
  Pattern(
    /^(?!.*\.\.)(?!.*\.(lock)?$)(?![\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}$)[A-Za-z\d][\w.-]{0,63}$/,
    'up to 64 letters, digits, dots, dashes or underscores that can name a git branch, and not a UUID',
  );

class EditableFields extends BodyShape {
  @Optional() @Text(MAX_DESCRIPTION) description?: string;
  @Optional() @Choice(...PRIORITIES) priority?: Priority;
  @Optional() @Text(100) status?: string;
  @Optional() @Uuid() ownerId?: string | null;
  @Optional() @Text(100) assigneeId?: string | null;
  @Optional() @Uuid() workspaceId?: string | null;
  @Optional() @Free() customFields?: JsonObject;
  @Optional() @List(50) @Of(CheckShape) acceptance?: CheckShape[];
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
  @Optional() @List(200) evidence?: unknown[];
  @Optional() @Free() origin?: JsonObject;
  @Optional() @Free() requirements?: JsonObject;
}

export class NewNamedTask extends NewTask implements CreateNamedTaskBody {
  @Optional() @PublicId() publicId?: string;
}

export class TaskChanges extends EditableFields implements UpdateTaskBody {
  @Optional() @Name(500) title?: string;
  @Optional() @Uuid() claimId?: string;
  @Optional() @Int() fencingToken?: number;
}

export class Reservation extends BodyShape implements ReserveTaskBody {
  @Optional() @PublicId() publicId?: string;
  @Name(500) title!: string;
  @Optional() @Text(MAX_DESCRIPTION) description?: string;
  @Optional() @Free() customFields?: JsonObject;
  @Optional() @Flag() takeOver?: boolean;
}

export class TaskCommand extends BodyShape implements TaskCommandBody {
  @Optional() @Text(10_000) comment?: string;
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
  @Optional() @Texts(50, 100) typeKey?: string[];
}

export class TaskFilter extends Scope implements TaskQuery {
  @Optional() @Text(100) status?: string;
  @Optional() @Choice(...CATEGORIES) systemStatusCategory?: StatusCategory;
  @Optional() @Text(100) typeKey?: string;
  @Optional() @Choice(...PRIORITIES) priority?: Priority;
  @Optional() @Uuid() ownerId?: string;
  @Optional() @Text(200) q?: string;
}
