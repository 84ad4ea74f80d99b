import { Injectable } from '@nestjs/common';
import { hasCode, messageOf } from '../../../errors/errors.js';
import { RunFailure } from '../../../errors/failure-table.js';
import { Log } from '../../../logging/log.js';
import type { RunnerFile } from '../../../config/runner-file.js';
import { Settings } from '../../../config/settings.js';
import { withheldRegistries } from '../../../process/environment.js';
import { COMMAND_SECONDS } from '../../../process/shell-command.js';
import { SetupMarks } from '../../../workspace/setup/setup-marks.js';
import type { Workspace } from '../../../workspace/workspace.js';
import type { Attempt } from '../attempt.js';
import { RepositoryCommands } from '../repository-commands.js';

const SHOWN_CHARS = 300;

/** Readies the copy as the repository's `.agents/runner.yaml` asks. */
@Injectable()
export class Setup {
  private readonly withheld: readonly string[];

  constructor(
    private readonly commands: RepositoryCommands,
    private readonly marks: SetupMarks,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    this.withheld = withheldRegistries(settings.environment, settings.agent.passEnv);
    for (const sentence of this.withheld) log.warn(sentence);
  }

  async run(attempt: Attempt, file: RunnerFile | null): Promise<void> {
    const { workspace } = attempt;
    attempt.notes.push(...this.withheld);
    if (!workspace || !file) return;
    if (file.services.size > 0 && this.settings.runner.services !== 'host') {
      const names = [...file.services.keys()].join(', ');
      const message = `.agents/runner.yaml declares test services (${names}), and this runner offers none. Provide them on the host and set CONTROL_PLANE_AGENT_SERVICES=host, or remove the section.`;
      throw new RunFailure('test_services_not_offered', message);
    }
    const line = file.setup;
    if (!line) return;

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

  private async runCommand(attempt: Attempt, workspace: Workspace, line: string): Promise<void> {
    const action = { action: 'setup.run', metadata: { revision: workspace.runnerFileRevision } };
    const command = { line, action, timeoutSeconds: COMMAND_SECONDS };
    const { exitCode, output, denials } = await this.commands.run(attempt, workspace, command);
    if (exitCode === 0) return;
    this.log.warn('Setup failed', { output });
    const ending = exitCode === null ? `ran for over ${COMMAND_SECONDS} s` : `exited with ${exitCode}`;
    const causes = [...new Set([errorLine(output), ...denials, ...this.withheld])];
    throw new RunFailure(
      'setup_failed',
      `The setup command "${line.trim()}" ${ending}. ${causes.join(' ')}`.trim(),
    );
  }
}

function errorLine(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim());
  const line = lines.find((text) => /error|fatal|not found|failed|denied/i.test(text)) ?? lines.at(-1) ?? '';
  return line.trim().slice(0, SHOWN_CHARS);
}
