import type { CreateNamedTaskBody } from '../../protocol/ext.js';
import { Optional } from '../../validation/fields.js';
import { NewNamedTask, Predecessors } from './task-bodies.js';

export class NewOrderedTask extends NewNamedTask implements CreateNamedTaskBody {
  @Optional() @Predecessors() after?: string[];
}
