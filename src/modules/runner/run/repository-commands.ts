import { Injectable } from '@nestjs/common';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { ActionBody } from '../../protocol/runs.js';
import { Redactor } from '../../portability/redactor.js';
import { ContainedProcesses } from '../../process/contained-processes.js';
import { portVariables } from '../../process/run-ports.js';
import type { Workspace } from '../../workspace/workspace.js';
import type { Attempt } from './attempt.js';
import { RunPosts } from './run-posts.js';

export const COMMAND_SECONDS = 1800;
const OUTPUT_CHARS = 20_000;

export interface Command {
  readonly line: string;
  /** How it shows in the run's trace. */
  readonly action: Pick<ActionBody, 'action' | 'metadata'>;
  readonly timeoutSeconds: number;
}

export interface CommandResult {
  /** Null when it ran out of time. */
  readonly exitCode: number | null;
  /** The end of what it printed, redacted. */
  readonly output: string;
  /** What the sandbox denied it, redacted. `output` ends with these too. */
  readonly denials: readonly string[];
}

/** Runs the commands of `.agents/runner.yaml`, contained as an agent is but without its credentials. */
@Injectable()
export class RepositoryCommands {
  constructor(
    private readonly processes: ContainedProcesses,
    private readonly client: ControlPlaneClient,
    private readonly posts: RunPosts,
    private readonly redactor: Redactor,
  ) {}

  async run(
    attempt: Attempt,
    workspace: Workspace,
    { line, action, timeoutSeconds }: Command,
  ): Promise<CommandResult> {
    const finishAction = this.openAction(attempt, action);
    let tail = '';
    let passed = false;
    try {
      const {
        ending,
        exitCode,
        denials = [],
      } = await this.processes.run({
        command: 'sh',
        args: ['-c', line],
        cwd: workspace.path,
        owner: attempt.task.publicId,
        ...workspace.sandbox,
        env: portVariables(attempt.port),
        keepInstalls: action.action === 'setup.run',
        timeoutSeconds,
        signal: attempt.signal,
        onLine: ({ text }) => {
          tail += `${text}\n`;
          // Twice the wanted length is kept, so that a secret which this cuts in two is not in the part shown.
          if (tail.length > 4 * OUTPUT_CHARS) tail = tail.slice(-2 * OUTPUT_CHARS);
        },
      });
      attempt.signal.throwIfAborted();
      passed = ending === 'exited' && exitCode === 0;
      return {
        exitCode: ending === 'exited' ? exitCode : null,
        output: this.redactor.text(tail + denials.join('\n')).slice(-OUTPUT_CHARS),
        denials: denials.map((denial) => this.redactor.text(denial)),
      };
    } finally {
      finishAction(passed);
    }
  }

  private openAction(attempt: Attempt, action: Command['action']): (passed: boolean) => void {
    const { runs } = this.client;
    const {
      run,
      lease: { signal },
    } = attempt;
    const opening = runs.action(run.id, { ...action, status: 'started' }, { signal });
    const opened = this.posts.optional(attempt, 'action', opening);
    return (passed) => {
      const status = passed ? 'completed' : 'failed';
      const finishing = opened.then(
        (open) => open && runs.finishAction(run.id, open.id, { status }, { signal }),
      );
      attempt.pending.push(this.posts.optional(attempt, 'action', finishing));
    };
  }
}
