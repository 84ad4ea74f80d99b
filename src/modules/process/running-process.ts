import { once } from 'node:events';
import { constants } from 'node:os';
import type { Subprocess } from 'execa';
import { LONGEST_TIMER_MS } from '../concurrency/timers.js';
import type { ProcessTree } from './linux/process-tree.js';
import { OutputReader } from './output-reader.js';
import type { LiveProcess } from './linux/process-table.js';
import type { ContainedProcess, ProcessExit, ProcessRequest } from './process-types.js';
import type { Enclosure } from './sandbox/sandbox.js';

export interface Launch {
  readonly child: Subprocess<{ buffer: false }>;
  readonly tree: ProcessTree;
  readonly enclosure: Enclosure | null;
  readonly graceSeconds: number;
}

/** One process from its start until its last descendant has ended and its last line is delivered. */
export class RunningProcess implements ContainedProcess {
  readonly exited: Promise<ProcessExit>;
  private readonly interruption = new AbortController();

  constructor(
    private readonly launch: Launch,
    private readonly request: ProcessRequest,
  ) {
    // A process that stops reading its input has not failed for that.
    launch.child.stdin.on('error', () => undefined);
    if (request.input) void this.write(request.input);
    this.exited = this.supervise();
  }

  write(text: string): Promise<void> {
    return new Promise((resolve) => this.launch.child.stdin.write(text, () => resolve()));
  }

  closeInput(): void {
    this.launch.child.stdin.end();
  }

  stop(): Promise<ProcessExit> {
    this.interruption.abort('stopped');
    return this.exited;
  }

  private async supervise(): Promise<ProcessExit> {
    const { child, enclosure } = this.launch;
    const stdout = new OutputReader('stdout', child.stdout, this.request);
    const stderr = new OutputReader('stderr', child.stderr, this.request);
    for (const { done } of [stdout, stderr]) done.catch(() => this.interruption.abort('stopped'));
    const exit = once(child, 'exit') as Promise<[number | null, NodeJS.Signals]>;
    try {
      const ending = await this.firstEnding(exit);
      if (!enclosure?.supervises || ending !== 'exited' || child.signalCode) await this.endTree();
      const [code, signal] = await exit;
      await Promise.all([stdout.finish(), stderr.finish()]);
      const exitCode = code ?? 128 + constants.signals[signal];
      const stderrTail = stderr.tail();
      const failures = [
        ...(exitCode === 0 ? [] : [stderrTail, stdout.tail()]),
        this.request.innerFailures?.(),
      ];
      const denials = enclosure?.denials(failures.join('\n')) ?? [];
      return { ending, exitCode, stderrTail, ...(denials.length > 0 && { denials }) };
    } finally {
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      await enclosure?.close();
    }
  }

  private async firstEnding(exit: Promise<unknown>): Promise<ProcessExit['ending']> {
    const { signal, timeoutSeconds } = this.request;
    const interrupted = once(this.interruption.signal, 'abort');
    const stop = (): void => this.interruption.abort('stopped');
    const timer = timeoutSeconds
      ? setTimeout(
          () => this.interruption.abort('timed_out'),
          Math.min(timeoutSeconds * 1000, LONGEST_TIMER_MS),
        )
      : undefined;
    signal?.addEventListener('abort', stop);
    if (signal?.aborted) stop();
    try {
      await Promise.race([exit, interrupted]);
      return (this.interruption.signal.reason as ProcessExit['ending'] | undefined) ?? 'exited';
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
    }
  }

  private async endTree(): Promise<void> {
    const { child, tree, enclosure, graceSeconds } = this.launch;
    // SIGTERM to bubblewrap or to its init would kill the whole namespace with no grace.
    const isSandbox = ({ pid, parent }: LiveProcess): boolean => pid === child.pid || parent === child.pid;
    await tree.end(
      graceSeconds * 1000,
      enclosure?.supervises ? isSandbox : undefined,
      this.request.stopSignal,
    );
    // Without prlimit, a process that has replaced its environment carries no mark.
    child.kill('SIGKILL');
  }
}
