import { stripVTControlCharacters } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Briefing } from '../../../adapter/briefing/briefing.js';
import type { FailedCheck } from '../../../adapter/turn-types.js';
import { Profile } from '../../../config/profile.js';
import type { RunnerCheck, RunnerFile } from '../../../config/runner-file.js';
import { TreeMarks } from '../../../workspace/tree-marks.js';
import type { Workspace } from '../../../workspace/workspace.js';
import type { Attempt } from '../attempt.js';
import { COMMAND_SECONDS, RepositoryCommands } from '../repository-commands.js';
import { RunAgent } from './run-agent.js';

/** For both rounds together. */
const BUDGET_SECONDS = 3600;
/** How much of a failed check's output people get to see, and how much of all in one round. */
const OUTPUT_CHARS = { each: 4000, all: 20_000 };

type CheckResult = {
  readonly name: string;
  readonly run: string;
  readonly status: 'passed' | 'failed' | 'timed_out' | 'not_run';
  readonly exitCode: number | null;
  readonly durationSeconds: number;
  /** The redacted end of what a failed check printed. */
  readonly output?: string;
};

export type ChecksReport = {
  /** `none`: the repository has no checks. `not_run`: it has, and this runner has them turned off. */
  readonly status: 'passed' | 'failed' | 'none' | 'not_run';
  readonly revision: string;
  readonly fixAttempted: boolean;
  readonly durationSeconds: number;
  readonly results: readonly CheckResult[];
  readonly firstResults?: readonly CheckResult[];
};

interface Round {
  readonly results: CheckResult[];
  readonly failed: FailedCheck[];
}

const tenths = (seconds: number): number => Math.round(seconds * 10) / 10;
const secondsOf = (results: readonly CheckResult[]): number =>
  tenths(results.reduce((sum, { durationSeconds }) => sum + durationSeconds, 0));

const notRun = ({ name, run }: Pick<RunnerCheck, 'name' | 'run'>): CheckResult => ({
  name,
  run,
  status: 'not_run',
  exitCode: null,
  durationSeconds: 0,
});

function withOutputs({ results, failed }: Round): CheckResult[] {
  const most = Math.min(OUTPUT_CHARS.each, Math.floor(OUTPUT_CHARS.all / failed.length));
  return results.map((result) => {
    const output = failed.find(({ name }) => name === result.name)?.output;
    return output ? { ...result, output: stripVTControlCharacters(output).trimEnd().slice(-most) } : result;
  });
}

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

    const first = await this.round(attempt, workspace, file.checks, BUDGET_SECONDS);
    const secondsLeft = BUDGET_SECONDS - secondsOf(first.results);
    const fixAttempted = briefing !== null && first.failed.length > 0 && secondsLeft > 0;
    if (fixAttempted) await this.turn.run(attempt, briefing, first.failed);
    const results = withOutputs(
      fixAttempted ? await this.round(attempt, workspace, file.checks, secondsLeft) : first,
    );
    return {
      status: results.every(({ status }) => status === 'passed') ? 'passed' : 'failed',
      revision,
      fixAttempted,
      durationSeconds: secondsOf(fixAttempted ? [...first.results, ...results] : results),
      results,
      ...(fixAttempted && { firstResults: withOutputs(first) }),
    };
  }

  /** What the checks write is undone, so the commit holds the agent's work and nothing else. */
  private round(
    attempt: Attempt,
    workspace: Workspace,
    checks: readonly RunnerCheck[],
    seconds: number,
  ): Promise<Round> {
    attempt.enter('check');
    return this.marks.around(workspace, async () => {
      const round: Round = { results: [], failed: [] };
      for (const check of checks) {
        const { output, ...result } = await this.check(
          attempt,
          workspace,
          check,
          seconds - secondsOf(round.results),
        );
        round.results.push(result);
        const { name, run, status, exitCode } = result;
        if (status === 'failed' || status === 'timed_out') round.failed.push({ name, run, exitCode, output });
      }
      return round;
    });
  }

  private async check(
    attempt: Attempt,
    workspace: Workspace,
    { name, run }: RunnerCheck,
    secondsLeft: number,
  ): Promise<CheckResult & { output: string }> {
    if (secondsLeft <= 0) return { ...notRun({ name, run }), output: '' };
    const began = performance.now();
    const { exitCode, output } = await this.commands.run(attempt, workspace, {
      line: run,
      action: { action: 'checks.run', metadata: { check: name } },
      timeoutSeconds: Math.min(COMMAND_SECONDS, secondsLeft),
    });
    const status = exitCode === 0 ? 'passed' : exitCode === null ? 'timed_out' : 'failed';
    return {
      name,
      run,
      status,
      exitCode,
      durationSeconds: tenths((performance.now() - began) / 1000),
      output,
    };
  }
}
