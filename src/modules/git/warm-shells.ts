import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { GitError } from './git-error.js';

/** As many as an ordinary run needs. */
const WANTED = 10;
/** With no command for this long, the runner is idle or its agent is at work. */
const QUIET_MS = 100;

/** It has an empty environment and a process group of its own, and reads one script from its input. */
export type Shell = ChildProcessWithoutNullStreams;

/**
 * Shells that wait to become git. Forking a process of the daemon's size blocks it for longer than most git
 * commands run, so the forks are made in the lulls. A waiting shell ends when the daemon does.
 */
export class WarmShells {
  private readonly idle = new Set<Shell>();
  private timer: NodeJS.Timeout | undefined;
  /** None are kept waiting until this is set. */
  enabled = false;

  take(): Shell {
    const [shell = startShell()] = this.idle;
    this.idle.delete(shell);
    for (const handle of handlesOf(shell)) handle.ref();
    clearTimeout(this.timer);
    return shell.on('exit', () => this.refillAfter(QUIET_MS));
  }

  close(): void {
    this.enabled = false;
    for (const shell of this.idle) shell.stdin.end();
    this.idle.clear();
  }

  private refillAfter(milliseconds: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.refill(), milliseconds).unref();
  }

  /** A host that refuses a process here will refuse the next command too, which then says so. */
  private refill(): void {
    if (!this.enabled || this.idle.size >= WANTED) return;
    try {
      const shell = startShell();
      for (const handle of handlesOf(shell)) handle.unref();
      this.idle.add(shell.on('exit', () => this.idle.delete(shell)));
      this.refillAfter(1);
    } catch {
      return;
    }
  }
}

function startShell(): Shell {
  const shell = spawn('/bin/sh', ['-s'], { cwd: '/', env: {}, detached: true, stdio: Array(4).fill('pipe') });
  shell.on('error', () => undefined);
  if (shell.pid === undefined)
    throw new GitError('git_missing', 'git cannot be started: this host is out of processes or open files.');
  for (const stream of shell.stdio) stream?.on('error', () => undefined);
  return shell;
}

function handlesOf(shell: Shell): (Shell | Socket)[] {
  return [shell, ...(shell.stdio as unknown as Socket[])];
}
