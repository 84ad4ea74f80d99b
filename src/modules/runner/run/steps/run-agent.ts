import { Injectable } from '@nestjs/common';
import type { Briefing } from '../../../adapter/briefing/briefing.js';
import { TurnRunner } from '../../../adapter/turn-runner.js';
import type { FailedCheck } from '../../../adapter/turn-types.js';
import { RunFailure } from '../../../errors/failure-table.js';
import { RunBudgets } from '../../budget/run-budgets.js';
import type { Attempt } from '../attempt.js';
import { RunPosts } from '../run-posts.js';

/** One turn of the agent. It throws unless the agent has finished its work. */
@Injectable()
export class RunAgent {
  constructor(
    private readonly turns: TurnRunner,
    private readonly posts: RunPosts,
    private readonly budgets: RunBudgets,
  ) {}

  async run(attempt: Attempt, briefing: Briefing, failedChecks?: readonly FailedCheck[]): Promise<void> {
    const { task, run, workspace, signal, lease } = attempt;
    signal.throwIfAborted();
    attempt.enter('execute');
    const allowance = await this.budgets.allowanceFor(attempt);
    const result = await this.turns.run({
      task,
      run,
      briefing,
      failedChecks,
      workspace,
      notes: [...(workspace?.notes ?? []), ...attempt.notes],
      port: attempt.port,
      allowance,
      signal: AbortSignal.any([signal, allowance.signal]),
      lease: lease.signal,
      onActivity: (activity) => attempt.emit('activity', activity),
    });
    attempt.addTurn(result);
    attempt.pending.push(allowance.close(result.usage).then(() => this.posts.usage(attempt)));

    if (result.status === 'completed') return;
    signal.throwIfAborted();
    allowance.signal.throwIfAborted();
    if (result.status === 'blocked')
      throw new RunFailure('executor_blocked', result.blockedReason || 'The agent gave no reason.');
    const { kind, message } = result.failure ?? { kind: 'failed', message: 'The turn was stopped.' };
    if (result.failure?.badModel)
      throw new RunFailure('model_unusable', `${message} Retry the task with another --model.`);
    throw new RunFailure(result.failure?.diskFull ? 'disk_full' : `executor_${kind}`, message);
  }
}
