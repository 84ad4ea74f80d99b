import { Injectable } from '@nestjs/common';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../../control-plane/errors.js';
import { hasCode, messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import type { JsonObject } from '../../protocol/common.js';
import type { Attempt } from './attempt.js';
import { essentialOutput, plainOutput, type RunResult } from './run-result.js';

/** A run that did not succeed is ended even when its lease is lost, so nothing else bounds the retries. */
const CLOSING = { retry: 30 };

/** The one place where a run is ended on the server. */
@Injectable()
export class RunEnd {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly log: Log,
  ) {}

  async report(attempt: Attempt, result: RunResult): Promise<void> {
    const { runs } = this.client;
    const { run, lease, usage, type } = attempt;
    await Promise.all(attempt.pending);
    if (result.outcome === 'cancelled') {
      await runs.cancel(run.id, { reason: result.reason }, CLOSING);
    } else {
      const completeTask = result.outcome === 'succeeded' && !result.leaveOpen;
      await this.inAcceptedForm({ ...result.output, ...(!type.execution && { usage }) }, (output) =>
        'failureReason' in result
          ? runs.fail(run.id, { failureReason: result.failureReason, output }, CLOSING)
          : runs.succeed(run.id, { output, completeTask }, { signal: lease.signal }),
      );
    }
    attempt.outcome = result.outcome;
  }

  /** An output that the server refuses must not keep the run from ending, so ever plainer ones are offered. */
  private async inAcceptedForm(
    whole: JsonObject,
    send: (output?: JsonObject) => Promise<unknown>,
  ): Promise<void> {
    for (const output of [whole, plainOutput(whole) as JsonObject, essentialOutput(whole)]) {
      try {
        await send(output);
        return;
      } catch (error) {
        if (!refusesOutput(error)) throw error;
        this.log.info("The run's output was refused, so a plainer one is sent", { reason: messageOf(error) });
      }
    }
    await send();
  }
}

function refusesOutput(error: unknown): boolean {
  const isBadRequest = error instanceof ControlPlaneError && [400, 413, 422].includes(error.status);
  return isBadRequest && !hasCode(error, 'task_cancelled', 'invalid_transition');
}
