import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { GitError } from './git-error.js';

/** As many commands as two runs have going at once. */
const MOST_IDLE = 8;

/** It has an empty environment and a process group of its own, and reads scripts from its input. */
export type Shell = ChildProcessWithoutNullStreams;

/**
 * Shells that start git, one command after another. Forking a process of the daemon's size blocks it for longer
 * than most git commands run, and a shell forks in a tenth of that. A waiting shell ends when the daemon does.
 */
export class WarmShells {
  private readonly idle = new Set<Shell>();
  /** None are kept waiting until this is set. */
  enabled = false;

  take(): Shell {
    const [shell = this.start()] = this.idle;
    this.idle.delete(shell);
    for (const handle of handlesOf(shell)) handle.ref();
    return shell;
  }

  /** Takes back a shell whose command has ended. */
  release(shell: Shell, isReusable: boolean): void {
    for (const handle of handlesOf(shell)) handle.unref();
    if (isReusable && this.enabled && this.idle.size < MOST_IDLE) this.idle.add(shell);
    else shell.stdin.end();
  }

  close(): void {
    this.enabled = false;
    for (const shell of this.idle) shell.stdin.end();
    this.idle.clear();
  }

  private start(): Shell {
    const stdio = Array(4).fill('pipe');
    const shell = spawn('/bin/sh', ['-s'], { cwd: '/', env: {}, detached: true, stdio });
    shell.on('error', () => undefined);
    if (shell.pid === undefined)
      throw new GitError(
        'git_missing',
        'git cannot be started: this host is out of processes or open files.',
      );
    for (const stream of shell.stdio) stream?.on('error', () => undefined);
    return shell.on('exit', () => this.idle.delete(shell));
  }
}

function handlesOf(shell: Shell): (Shell | Socket)[] {
  return [shell, ...(shell.stdio as unknown as Socket[])];
}
