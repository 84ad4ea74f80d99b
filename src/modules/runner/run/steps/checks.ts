import { Injectable } from '@nestjs/common';
import type { Briefing } from '../../../adapter/briefing/briefing.js';
import { Profile } from '../../../config/profile.js';
import type { RunnerCheck, RunnerFile } from '../../../config/runner-file.js';
import {
  CHECKS_SECONDS,
  hasFailed,
  notRun,
  runChecks,
  secondsOf,
  shortened,
} from '../../../process/check-round.js';
import type { CheckOutcome } from '../../../protocol/merge-checks.js';
import { TreeMarks } from '../../../workspace/tree-marks.js';
import type { Workspace } from '../../../workspace/workspace.js';
import type { Attempt } from '../attempt.js';
import { RepositoryCommands } from '../repository-commands.js';
import { RunAgent } from './run-agent.js';

export type ChecksReport = {
  /** `none`: the repository has no checks. `not_run`: it has, and this runner has them turned off. */
  readonly status: 'passed' | 'failed' | 'none' | 'not_run';
  readonly revision: string;
  readonly fixAttempted: boolean;
  readonly durationSeconds: number;
  readonly results: readonly CheckOutcome[];
  readonly firstResults?: readonly CheckOutcome[];
};

/** Runs the repository's checks, and gives the agent one turn to mend what fails. */
@Injectable()
export class Checks {
  constructor(
    private readonly profile: Profile,
    private readonly commands: RepositoryCommands,
    private readonly marks: TreeMarks,
    private readonly turn: RunAgent,
  ) {}

  /** Null when checks are turned off and the repository has none. With no `briefing`, no agent mends them. */
  async run(
    attempt: Attempt,
    file: RunnerFile | null,
    briefing: Briefing | null,
  ): Promise<ChecksReport | null> {
    const { workspace } = attempt;
    if (!workspace) return null;
    const revision = workspace.runnerFileRevision;
    const idle = { revision, fixAttempted: false, durationSeconds: 0 };
    if (!file?.checks.length) return this.profile.checks ? { status: 'none', ...idle, results: [] } : null;
    if (!this.profile.checks) return { status: 'not_run', ...idle, results: file.checks.map(notRun) };

    const first = await this.round(attempt, workspace, file.checks, CHECKS_SECONDS);
    const secondsLeft = CHECKS_SECONDS - secondsOf(first);
    const failed = first.filter(hasFailed).map((check) => ({ output: '', ...check }));
    const fixAttempted = briefing !== null && failed.length > 0 && secondsLeft > 0;
    if (fixAttempted) await this.turn.run(attempt, briefing, failed);
    const results = shortened(
      fixAttempted ? await this.round(attempt, workspace, file.checks, secondsLeft) : first,
    );
    return {
      status: results.every(({ status }) => status === 'passed') ? 'passed' : 'failed',
      revision,
      fixAttempted,
      durationSeconds: secondsOf(fixAttempted ? [...first, ...results] : results),
      results,
      ...(fixAttempted && { firstResults: shortened(first) }),
    };
  }

  /** What the checks write is undone, so the commit holds the agent's work and nothing else. */
  private round(
    attempt: Attempt,
    workspace: Workspace,
    checks: readonly RunnerCheck[],
    seconds: number,
  ): Promise<CheckOutcome[]> {
    attempt.enter('check');
    return this.marks.around(workspace, () =>
      runChecks(checks, seconds, ({ name, run }, timeoutSeconds) => {
        const action = { action: 'checks.run', metadata: { check: name } };
        return this.commands.run(attempt, workspace, { line: run, action, timeoutSeconds });
      }),
    );
  }
}
