import { Injectable } from '@nestjs/common';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { type CommandResult, runShell } from '../../process/shell-command.js';
import type { ActionBody } from '../../protocol/runs.js';
import { Redactor } from '../../portability/redactor.js';
import { ContainedProcesses } from '../../process/contained-processes.js';
import { portVariables } from '../../process/run-ports.js';
import type { Workspace } from '../../workspace/workspace.js';
import type { Attempt } from './attempt.js';
import { RunPosts } from './run-posts.js';

export interface Command {
  readonly line: string;
  /** How it shows in the run's trace. */
  readonly action: Pick<ActionBody, 'action' | 'metadata'>;
  readonly timeoutSeconds: number;
}

/** Runs the commands of `.agents/runner.yaml` in a run's copy, and shows them in its trace. */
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
    let passed = false;
    try {
      const result = await runShell(this.processes, this.redactor, line, {
        cwd: workspace.path,
        owner: attempt.task.publicId,
        ...workspace.sandbox,
        env: { ...attempt.services.env, ...portVariables(attempt.port) },
        ports: attempt.services.ports,
        keepInstalls: action.action === 'setup.run',
        timeoutSeconds,
        signal: attempt.signal,
      });
      passed = result.exitCode === 0;
      return result;
    } finally {
      finishAction(passed);
    }
  }

  /** Shows a command that has succeeded before the run began. */
  noteDone(attempt: Attempt, action: Command['action']): void {
    const { run, lease } = attempt;
    const posting = this.client.runs.action(
      run.id,
      { ...action, status: 'completed' },
      { signal: lease.signal },
    );
    attempt.pending.push(this.posts.optional(attempt, 'action', posting));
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
