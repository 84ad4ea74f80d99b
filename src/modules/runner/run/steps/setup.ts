import { Injectable } from '@nestjs/common';
import { hasCode, messageOf } from '../../../errors/errors.js';
import type { RunnerFile } from '../../../config/runner-file.js';
import { reservePorts } from '../../../process/run-ports.js';
import { COMMAND_SECONDS } from '../../../process/shell-command.js';
import { TestServices } from '../../../test-services/test-services.js';
import { SetupMarks } from '../../../workspace/setup/setup-marks.js';
import type { Workspace } from '../../../workspace/workspace.js';
import type { SetupRun } from '../../../workspace/workspace-types.js';
import type { Attempt } from '../attempt.js';
import { type Command, RepositoryCommands } from '../repository-commands.js';
import { SetupCommand } from '../setup-command.js';

/** Readies the copy as the repository's `.agents/runner.yaml` asks. */
@Injectable()
export class Setup {
  constructor(
    private readonly commands: RepositoryCommands,
    private readonly command: SetupCommand,
    private readonly marks: SetupMarks,
    private readonly services: TestServices,
  ) {}

  async run(attempt: Attempt, file: RunnerFile | null): Promise<void> {
    const { workspace } = attempt;
    attempt.notes.push(...this.command.withheld);
    if (!workspace || !file) return;
    attempt.services = await this.services.hold(file, attempt.signal);
    const line = file.setup;
    if (!line) return;
    const { setupAhead } = workspace;
    if (setupAhead && (await this.takePorts(attempt, setupAhead)))
      return this.commands.noteDone(attempt, setupAction(workspace, setupAhead, true));

    attempt.enter('setup');
    try {
      await this.marks.around(workspace, () => this.runCommand(attempt, workspace, line));
    } catch (error) {
      // git-crypt and transcrypt refuse to unlock a copy again, and no retry would get past that.
      if (!hasCode(error, 'setup_failed') || !this.marks.hasUnlocked(workspace)) throw error;
      attempt.notes.push(
        `${messageOf(error)} An earlier attempt's setup has unlocked this copy, so the work goes on with what that left.`,
      );
    }
  }

  /** Whether the run can have the ports that `setup` had, which it may have written into a file. */
  private async takePorts(attempt: Attempt, { port }: SetupRun): Promise<boolean> {
    if (port === null || port === attempt.port) return true;
    const ports = await reservePorts(port);
    attempt.once('finished', () => ports?.release());
    if (ports?.first === port) attempt.port = port;
    return attempt.port === port;
  }

  private async runCommand(attempt: Attempt, workspace: Workspace, line: string): Promise<void> {
    const action = setupAction(
      workspace,
      { commit: workspace.baseCommit, ranAt: new Date().toISOString() },
      false,
    );
    const command = { line, action, timeoutSeconds: COMMAND_SECONDS };
    this.command.expectSuccess(line, await this.commands.run(attempt, workspace, command));
  }
}

function setupAction(
  { runnerFileRevision }: Workspace,
  { commit, ranAt }: Omit<SetupRun, 'port'>,
  ahead: boolean,
): Command['action'] {
  return { action: 'setup.run', metadata: { revision: runnerFileRevision, commit, ranAt, ahead } };
}
