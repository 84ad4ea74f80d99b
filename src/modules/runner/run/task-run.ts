import { Injectable } from '@nestjs/common';
import type { Briefing } from '../../adapter/briefing/briefing.js';
import type { RunnerFile } from '../../config/runner-file.js';
import type { Attempt } from './attempt.js';
import { byPeople, submissionOf, wordsOf } from './peoples-words.js';
import { Checks, type ChecksReport } from './steps/checks.js';
import { HandIn } from './steps/hand-in.js';
import { Prepare } from './steps/prepare.js';
import { Release } from './steps/release.js';
import { HandleFailure } from './steps/handle-failure.js';
import { Setup } from './steps/setup.js';
import { SkillExecution } from './steps/skill-execution.js';
import { RunAgent } from './steps/run-agent.js';
import { Watchdog } from './watchdog.js';

/** The life of one run. */
@Injectable()
export class TaskRun {
  constructor(
    private readonly watchdog: Watchdog,
    private readonly prepare: Prepare,
    private readonly setup: Setup,
    private readonly agent: RunAgent,
    private readonly checks: Checks,
    private readonly handIn: HandIn,
    private readonly skill: SkillExecution,
    private readonly handleFailure: HandleFailure,
    private readonly release: Release,
  ) {}

  /** Never rejects: whatever goes wrong ends this run and no more. */
  async perform(attempt: Attempt): Promise<void> {
    const endWatch = this.watchdog.watch(attempt);
    const work = attempt.type.execution ? this.skill.run(attempt) : this.code(attempt);
    const reason = await work
      .finally(endWatch)
      .catch((error: unknown) => this.handleFailure.close(attempt, error));
    await this.release.run(attempt, reason);
  }

  /** Answers why the claim is to be released, or null when the hand-in has released it. */
  private async code(attempt: Attempt): Promise<string | null> {
    const { briefing, runnerFile, finishedWork } = await this.prepare.run(attempt);
    attempt.inbox.brief(byPeople(briefing));
    if (finishedWork) return this.handIn.run(attempt, finishedWork);
    await this.setup.run(attempt, runnerFile);
    const submission = submissionOf(attempt, briefing);
    const checks = await (submission
      ? this.checks.run(attempt, runnerFile, null)
      : this.work(attempt, runnerFile, briefing));
    return this.handIn.run(attempt, {
      attempt: attempt.run.attempt,
      checks,
      heard: wordsOf(attempt, briefing),
      ...(submission && { submitted: true, summary: `${submission.name}, with no agent turn.` }),
    });
  }

  /** What a person says while the checks run gives the agent another turn, and the checks then run again. */
  private async work(
    attempt: Attempt,
    runnerFile: RunnerFile | null,
    briefing: Briefing,
  ): Promise<ChecksReport | null> {
    for (;;) {
      await this.agent.run(attempt, briefing);
      const checks = await this.checks.run(attempt, runnerFile, briefing);
      if (!(await this.agent.isWanted(attempt))) return checks;
    }
  }
}
