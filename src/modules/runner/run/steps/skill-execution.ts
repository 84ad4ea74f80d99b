import { Injectable } from '@nestjs/common';
import { SkillTasks } from '../../../skills/skill-tasks.js';
import type { Attempt } from '../attempt.js';
import { HandIn } from './hand-in.js';
import { HandleFailure } from './handle-failure.js';

/** The whole run of a task whose type names a skill: no copy and no agent. */
@Injectable()
export class SkillExecution {
  constructor(
    private readonly skills: SkillTasks,
    private readonly handIn: HandIn,
    private readonly handleFailure: HandleFailure,
  ) {}

  async run(attempt: Attempt): Promise<string | null> {
    attempt.enter('execute');
    const { task, type, run, claim, signal } = attempt;
    const outcome = await this.skills.execute({ task, type, run, sessionId: claim.sessionId, signal });
    attempt.enter('report');
    if (outcome.status === 'succeeded') return this.handIn.complete(attempt, outcome.output);
    const [code = '', reason = ''] = outcome.failureReason.split(': ');
    return this.handleFailure.fail(attempt, { code, reason }, outcome.output);
  }
}
