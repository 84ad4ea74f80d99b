import { Injectable } from '@nestjs/common';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { taskSpend } from '../../control-plane/spend.js';
import { RunFailure } from '../../errors/failure-table.js';
import { budgetFieldProblem, capsOf, spendOf } from '../../protocol/budgets.js';
import type { Attempt } from '../run/attempt.js';
import { DayLedger } from './day-ledger.js';
import { TurnAllowance } from './turn-allowance.js';

/** Gives each turn what is left of its task's budget and of the day's. */
@Injectable()
export class RunBudgets {
  constructor(
    private readonly ledger: DayLedger,
    private readonly client: ControlPlaneClient,
  ) {}

  /** It throws when nothing is left. */
  async allowanceFor({ task, run, usage, signal }: Attempt): Promise<TurnAllowance> {
    const problem = budgetFieldProblem(task.customFields);
    if (problem) throw new RunFailure('budget_unusable', `The task's field ${problem}.`);
    await this.ledger.refresh(signal);
    const caps = capsOf(task.customFields, this.ledger.taskCaps);
    const countsEarlierRuns = (caps.usd ?? caps.tokens) !== null && run.attempt > 1;
    const earlierRuns = countsEarlierRuns
      ? await taskSpend(this.client, task.id, { except: run.id, signal })
      : spendOf();
    const terms = { publicId: task.publicId, runId: run.id, caps, earlierRuns, earlierTurns: usage };
    const allowance = new TurnAllowance(terms, this.ledger);
    allowance.assertLeft();
    return allowance;
  }
}
