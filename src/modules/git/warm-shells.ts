import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { GitError } from './git-error.js';

/** As many commands as two runs have going at once. */
const MOST_IDLE = 8;
/** Shells that could not be reused are replaced once git has been left alone for this long. */
const QUIET_MS = 100;

/** It has an empty environment and a process group of its own, and reads scripts from its input. */
export type Shell = ChildProcessWithoutNullStreams;

/**
 * Shells that start git, one command after another. Forking a process of the daemon's size blocks it for longer
 * than most git commands run, and a shell forks in a tenth of that. A waiting shell ends when the daemon does.
 */
export class WarmShells {
  private readonly idle = new Set<Shell>();
  private missing = 0;
  private refilling: NodeJS.Timeout | undefined;
  /** None are kept waiting until this is set. */
  enabled = false;

  take(): Shell {
    clearTimeout(this.refilling);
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
    if (!isReusable) this.missing += 1;
    clearTimeout(this.refilling);
    if (this.missing > 0) this.refilling = setTimeout(() => this.refill(), QUIET_MS).unref();
  }

  close(): void {
    this.enabled = false;
    for (const shell of this.idle) shell.stdin.end();
    this.idle.clear();
  }

  private refill(): void {
    const count = this.enabled ? Math.min(this.missing, MOST_IDLE - this.idle.size) : 0;
    this.missing = 0;
    try {
      for (let made = 0; made < count; made++) this.release(this.start(), true);
    } catch {
      // The next command starts its own shell, and reports why it cannot.
    }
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
