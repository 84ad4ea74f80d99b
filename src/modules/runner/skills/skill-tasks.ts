import { Injectable } from '@nestjs/common';
import type { JsonObject } from '../../control-plane/protocol/common.js';
import type { TaskType } from '../../control-plane/protocol/task-types.js';
import type { Task } from '../../control-plane/protocol/tasks.js';

export interface SkillTask {
  readonly task: Task;
  readonly type: TaskType;
  readonly run: { readonly id: string };
  readonly sessionId: string;
  /** Aborts when the run ends for another reason. The invocation is then cancelled. */
  readonly signal: AbortSignal;
}

export type SkillTaskOutcome =
  | { readonly status: 'succeeded'; readonly output: JsonObject }
  | { readonly status: 'failed'; readonly failureReason: string; readonly output: JsonObject };

@Injectable()
export class SkillTasks {
  canExecute(_type: TaskType): Promise<boolean> {
    return Promise.resolve(false);
  }

  execute(_request: SkillTask): Promise<SkillTaskOutcome> {
    return Promise.reject(new Error('No skill is offered.'));
  }
}
