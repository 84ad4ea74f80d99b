import type { CreateNamedTaskBody } from '../../protocol/ext.js';
import type { TaskOrderBody } from '../../protocol/team.js';
import { List, Nullable, Optional, Text, Time } from '../../validation/fields.js';
import { NewNamedTask } from './task-bodies.js';

const Predecessors = (): PropertyDecorator => List(Text(100, 1), 50);

export class NewOrderedTask extends NewNamedTask implements CreateNamedTaskBody {
  @Optional() @Predecessors() after?: string[];
}

export class TaskOrder implements TaskOrderBody {
  @Optional() @Predecessors() after?: string[];
  @Nullable() @Time() startDate?: string | null;
}
