import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings.js';
import { RunFailure } from '../errors/failure-table.js';
import { MODEL_FIELD, modelFault, type RunnerOffer } from '../protocol/routing.js';
import type { Turn } from './api/turn.js';
import { Executor } from './executor.js';
import type { Ending } from './turn/ending.js';

/** The model that a task has chosen, in place of the adapter's parameter `model`. */
export function modelOf({ customFields }: Pick<Turn['task'], 'customFields'>): string | undefined {
  const model = customFields[MODEL_FIELD];
  return typeof model === 'string' ? model : undefined;
}

/** An unknown model pauses the adapter, unless it was one task's own choice. */
export function blamingModel(task: Pick<Turn['task'], 'customFields'>, ending: Ending): Ending {
  const { failure } = ending;
  const isAtFault = modelOf(task) && failure?.kind === 'misconfigured' && /model/i.test(failure.message);
  return isAtFault ? { ...ending, failure: { ...failure, badModel: true } } : ending;
}

/** Keeps tasks to the models that the operator allows. */
@Injectable()
export class TaskModels {
  readonly allowed: RunnerOffer['models'];

  constructor({ adapter }: Executor, { agent }: Settings) {
    this.allowed = adapter.parameters?.model ? agent.models : [];
  }

  check({ customFields }: Pick<Turn['task'], 'customFields'>): void {
    const model = customFields[MODEL_FIELD];
    const fault = model != null && modelFault(model, this.allowed);
    if (fault) throw new RunFailure('model_not_allowed', fault);
  }
}
