import { Injectable } from '@nestjs/common';
import type { Briefing } from '../../../adapter/briefing/briefing.js';
import { TurnRunner } from '../../../adapter/turn-runner.js';
import type { FailedCheck } from '../../../adapter/turn-types.js';
import { hasCode } from '../../../errors/errors.js';
import { RunFailure } from '../../../errors/failure-table.js';
import { RunBudgets } from '../../budget/run-budgets.js';
import type { Attempt } from '../attempt.js';
import { RunPosts } from '../run-posts.js';
import { Steering } from '../steering.js';

/** A turn of the agent, and one more for as long as people have said what it has not been given. */
@Injectable()
export class RunAgent {
  constructor(
    private readonly turns: TurnRunner,
    private readonly posts: RunPosts,
    private readonly steering: Steering,
    private readonly budgets: RunBudgets,
  ) {}

  /** It throws unless the agent has finished its work. A new message may be what a blocked agent lacks. */
  async run(attempt: Attempt, briefing: Briefing, failedChecks?: readonly FailedCheck[]): Promise<void> {
    if (attempt.step !== 'prepare') await this.steering.look(attempt);
    for (let toMend = failedChecks; ; toMend = undefined) {
      try {
        await this.turn(attempt, briefing, toMend);
        if (!(await this.steering.hasUnread(attempt))) return;
      } catch (error) {
        if (!hasCode(error, 'executor_blocked') || !(await this.steering.hasUnread(attempt))) throw error;
      }
    }
  }

  /** Whether a message has come since the last turn. Straight after one, `run` has just looked. */
  async isWanted(attempt: Attempt): Promise<boolean> {
    return attempt.step !== 'execute' && this.steering.hasUnread(attempt);
  }

  private async turn(
    attempt: Attempt,
    briefing: Briefing,
    failedChecks?: readonly FailedCheck[],
  ): Promise<void> {
    const { task, run, workspace, signal, lease } = attempt;
    signal.throwIfAborted();
    if (attempt.artifacts.length > 0) {
      await lease.confirm();
      await Promise.all([this.posts.turnArtifacts(attempt), ...attempt.pending]);
    }
    attempt.enter('execute');
    const allowance = await this.budgets.allowanceFor(attempt);
    const result = await this.turns.run({
      task,
      run,
      briefing,
      failedChecks,
      inbox: attempt.inbox,
      workspace,
      notes: [...(workspace?.notes ?? []), ...attempt.notes],
      port: attempt.port,
      services: attempt.services,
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
