import { Injectable } from '@nestjs/common';
import { type PoolConfig, Profile } from '../config/profile.js';
import { readRunnerFile, RUNNER_FILE } from '../config/read-runner-file.js';
import type { RunnerFile } from '../config/runner-file.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../control-plane/errors.js';
import { CodedError, hasCode } from '../errors/errors.js';
import { isObjectId } from '../git/ref-names.js';
import { Redactor } from '../portability/redactor.js';
import { type Check, CHECKS_SECONDS, runChecks, shortened } from '../process/check-round.js';
import { ContainedProcesses } from '../process/contained-processes.js';
import { portVariables, reservePorts } from '../process/run-ports.js';
import { COMMAND_SECONDS, type CommandResult, runShell } from '../process/shell-command.js';
import type {
  ApprovedChecks,
  CheckOutcome,
  MergeCheckOutcome,
  MergeChecksReport,
} from '../protocol/merge-checks.js';
import { MergeError } from '../publish/merge/merge-error.js';
import type { MergedResult } from '../publish/merge/merge-skill.js';
import { TestServices } from '../test-services/test-services.js';
import { TrialCopies } from '../workspace/trial-copies.js';

interface Trial extends MergedResult {
  readonly pool: PoolConfig;
  readonly signal: AbortSignal;
}

interface Round {
  /** Set if it failed, and then no check has run. */
  readonly setup?: CheckOutcome;
  readonly results: readonly CheckOutcome[];
}

const didNotPass = ({ status }: CheckOutcome): boolean => status !== 'passed';

/** Runs the target's checks on a merged result, and tells the merge's own failures from those that were there before. */
@Injectable()
export class MergeChecks {
  constructor(
    private readonly copies: TrialCopies,
    private readonly processes: ContainedProcesses,
    private readonly redactor: Redactor,
    private readonly profile: Profile,
    private readonly services: TestServices,
    private readonly client: ControlPlaneClient,
  ) {}

  /** Null when there is nothing new to check. */
  async run(trial: Trial, approved: ApprovedChecks): Promise<MergeChecksReport | null> {
    try {
      if (!(await this.isNeeded(trial, approved))) return null;
      const file = await readRunnerFile((path) => trial.mirror.readFile(trial.base, path));
      if (!file?.checks.length) return null;
      await this.announce(trial, approved, true);
      const report = await this.judge(trial, file, approved);
      await this.announce(trial, approved, false);
      return report;
    } catch (error) {
      if (error instanceof MergeError || error instanceof ControlPlaneError || !(error instanceof CodedError))
        throw error;
      const code = hasCode(error, 'runner_config_invalid') ? 'base_broken' : 'checks_unavailable';
      throw new MergeError(code, `The checks of ${trial.baseBranch} cannot be run. ${error.message}`);
    }
  }

  /** Throws if the merge has been called back, so that nothing is pushed. */
  private async announce({ signal }: Trial, { call }: ApprovedChecks, running: boolean): Promise<void> {
    if (!call) return;
    const { id, fencingToken } = call;
    await this.client.ext('POST', `/skill-invocations/${id}:checks`, { fencingToken, running }, { signal });
  }

  /** Not if these very files have been through these very checks, nor where checks are turned off. */
  private async isNeeded(
    { mirror, approved, base, commit }: Trial,
    { revision }: ApprovedChecks,
  ): Promise<boolean> {
    if (revision === null && !this.profile.checks) return false;
    const trees = await Promise.all(
      [approved, commit].map((id) => mirror.run(['rev-parse', `${id}^{tree}`])),
    );
    if (trees[0] !== trees[1]) return true;
    if (revision === null || revision === base) return false;
    if (!isObjectId(revision)) return true;
    const [then, now] = await Promise.all([revision, base].map((id) => mirror.readFile(id, RUNNER_FILE)));
    return String(then) !== String(now);
  }

  private async judge(
    trial: Trial,
    file: RunnerFile,
    { failing }: ApprovedChecks,
  ): Promise<MergeChecksReport> {
    const { base, commit } = trial;
    const merged = await this.round(trial, commit, file, file.checks);
    if (merged.setup) {
      const { setup } = await this.round(trial, base, file, []);
      if (!setup) return { status: 'failed', base, commit, results: shortened([merged.setup]) };
      const said = shortened([setup])[0]?.output?.slice(-1000) ?? '';
      throw new MergeError(
        'base_broken',
        `setup fails on ${trial.baseBranch} alone, so nothing can be checked. ${said}`,
      );
    }

    // A check may need what an earlier one has built, so the base gets all of them up to the last in doubt.
    const lastInDoubt = merged.results.findLastIndex(
      (each) => didNotPass(each) && !failing.includes(each.name),
    );
    const alone =
      lastInDoubt < 0 ? null : await this.round(trial, base, file, file.checks.slice(0, lastInDoubt + 1));
    const results = shortened(merged.results).map((result, place): MergeCheckOutcome => {
      if (!didNotPass(result)) return result;
      if (failing.includes(result.name)) return { ...result, excused: 'failed_when_approved' };
      const onBase = alone?.results[place];
      return onBase && didNotPass(onBase) ? { ...result, excused: 'fails_on_base' } : result;
    });
    const failures = results.filter(didNotPass);
    const status =
      failures.length === 0 ? 'passed' : failures.every(({ excused }) => excused) ? 'excused' : 'failed';
    return { status, base, commit, results };
  }

  private round(trial: Trial, commit: string, file: RunnerFile, checks: readonly Check[]): Promise<Round> {
    const request = { ...trial, commit, chooseNeighbours: () => Promise.resolve(file.neighbours) };
    return this.copies.with(request, async ({ name: owner, path: cwd, sandbox }) => {
      const services = await this.services.hold(file, trial.signal);
      const ports = await reservePorts();
      const env = { ...services.env, ...portVariables(ports?.first) };
      const place = { cwd, owner, ...sandbox, env, ports: services.ports, signal: trial.signal };
      const execute =
        (keepInstalls: boolean) =>
        ({ run }: Check, timeoutSeconds: number): Promise<CommandResult> =>
          runShell(this.processes, this.redactor, run, { ...place, keepInstalls, timeoutSeconds });
      try {
        const steps = file.setup ? [{ name: 'setup', run: file.setup }] : [];
        const setup = (await runChecks(steps, COMMAND_SECONDS, execute(true))).find(didNotPass);
        return { setup, results: setup ? [] : await runChecks(checks, CHECKS_SECONDS, execute(false)) };
      } finally {
        ports?.release();
        await services.release();
        await this.processes.privateFolders.release(owner, true);
      }
    });
  }
}
