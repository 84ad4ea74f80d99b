import { Injectable } from '@nestjs/common';
import { Settings } from '../../config/settings.js';
import { RunFailure } from '../../errors/failure-table.js';
import { Log } from '../../logging/log.js';
import { Redactor } from '../../portability/redactor.js';
import { ContainedProcesses } from '../../process/contained-processes.js';
import { withheldRegistries } from '../../process/environment.js';
import { portVariables, reservePorts } from '../../process/run-ports.js';
import { COMMAND_SECONDS, type CommandResult, runShell } from '../../process/shell-command.js';
import type { SpareSite } from '../../workspace/workspace-types.js';

const SHOWN_CHARS = 300;

/** Runs `setup` where there is no run, and says why a `setup` has failed. */
@Injectable()
export class SetupCommand {
  /** Sentences on the registries that it is not told of. */
  readonly withheld: readonly string[];

  constructor(
    private readonly processes: ContainedProcesses,
    private readonly redactor: Redactor,
    settings: Settings,
    private readonly log: Log,
  ) {
    this.withheld = withheldRegistries(settings.environment, settings.agent.passEnv);
    for (const sentence of this.withheld) log.warn(sentence);
  }

  /** As in a run, but at the lowest priority. Answers the first of the ports that it was given. */
  async runAhead(
    line: string,
    { spare, owner, path, sandbox, port, signal }: SpareSite,
  ): Promise<number | null> {
    const { privateFolders } = this.processes;
    const ports = await reservePorts(port);
    try {
      await privateFolders.borrow(owner, spare);
      const result = await runShell(
        this.processes,
        this.redactor,
        `exec nice -n 19 sh -c '${line.replaceAll("'", `'\\''`)}'`,
        {
          cwd: path,
          owner,
          ...sandbox,
          env: portVariables(ports?.first),
          keepInstalls: true,
          background: true,
          timeoutSeconds: COMMAND_SECONDS,
          signal,
        },
      );
      this.expectSuccess(line, result);
      return ports?.first ?? null;
    } finally {
      ports?.release();
      await privateFolders.forget(owner);
    }
  }

  expectSuccess(line: string, { exitCode, output, denials }: CommandResult): void {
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
