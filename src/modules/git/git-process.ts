import { randomUUID } from 'node:crypto';
import { PassThrough, pipeline, Readable, type Writable } from 'node:stream';
import { hasCode } from '../errors/errors.js';
import { GitError } from './git-error.js';
import { NOT_STARTED, scriptFor, STATUS_DIGITS } from './git-script.js';
import type { Shell, WarmShells } from './warm-shells.js';

export type GitInput = string | Buffer | AsyncIterable<string | Buffer>;

export interface ProcessOptions {
  readonly cwd?: string;
  readonly input?: GitInput;
  /** When it passes, git and its children are ended and the call fails with `git_timeout`. */
  readonly timeoutSeconds?: number;
  /** Starts the deadline anew whenever git reports progress. */
  readonly renewOnProgress?: boolean;
  readonly signal?: AbortSignal;
  /** Ends git and its children if this process dies. For commands that can stall or that write to a copy. */
  readonly tethered?: boolean;
  /** Applies the operator's credentials, SSH, proxy and CA settings. Otherwise no host setting is read. */
  readonly network?: boolean;
}

const STDERR_LIMIT = 32 * 1024;
/** Input up to this size is part of the script. */
const INLINE_BYTES = 32 * 1024;
const GRACE_MS = 1000;

/** One git command in a process group that it has to itself, with no terminal to prompt on. */
export class GitProcess {
  readonly stdout = new PassThrough();
  /** Rejects on a deadline, an abort or a failure to start, but not on an exit status. */
  readonly ended: Promise<{ exitCode: number; stderr: string }>;
  private readonly shell: Shell;
  private readonly endMark = randomUUID();
  private stderr = '';
  private deadline: NodeJS.Timeout | undefined;
  private failure: Error | undefined;
  private hasExited = false;

  constructor(
    private readonly shells: WarmShells,
    args: readonly string[],
    env: Record<string, string>,
    private readonly options: ProcessOptions,
  ) {
    const { cwd = '/', input = '', timeoutSeconds, signal, tethered = false } = options;
    signal?.throwIfAborted();
    const isShort = (typeof input === 'string' || Buffer.isBuffer(input)) && input.length <= INLINE_BYTES;
    const inline = isShort ? Buffer.from(input) : null;
    const script = scriptFor({ args, env, cwd, input: inline, tethered, endMark: this.endMark });
    this.shell = shells.take();
    this.shell.stdin.write(script);
    if (!inline) this.feed(input);

    const late = (): void =>
      this.end(new GitError('git_timeout', `git ${args[0]} did not finish within ${timeoutSeconds} s.`));
    if (timeoutSeconds) this.deadline = setTimeout(late, timeoutSeconds * 1000);
    // Descriptor 3 can be read to its end only once. A credential helper or ssh may leave a child that shares
    // the shell's outputs and its process group.
    this.ended = this.finish(cwd, isShort && !(options.network && tethered));
    this.ended.catch(() => undefined);
  }

  /** Ends git and its children. `ended` then rejects with `reason`. */
  end(reason: Error): void {
    if (this.hasExited || this.failure) return;
    this.failure = reason;
    this.signalGroup('SIGTERM');
    const force = setTimeout(() => {
      this.signalGroup('SIGKILL');
      for (const stream of this.shell.stdio) stream?.destroy();
    }, GRACE_MS);
    this.shell.on('close', () => clearTimeout(force));
  }

  private async finish(cwd: string, isReusable: boolean): Promise<{ exitCode: number; stderr: string }> {
    const { shell, options } = this;
    const abort = (): void => this.end(options.signal?.reason as Error);
    options.signal?.addEventListener('abort', abort);
    let onClose = (): void => undefined;
    const exitCode = await new Promise<number>((fulfil) => {
      shell.on('close', (onClose = () => fulfil(128)));
      // A command that is being ended is over only when all its processes are.
      void Promise.all([this.readOutput(), this.readErrors()]).then(([code]) => this.failure ?? fulfil(code));
    });
    this.hasExited = true;
    clearTimeout(this.deadline);
    options.signal?.removeEventListener('abort', abort);
    if (this.stdout.writable) this.stdout.end();
    shell.off('close', onClose);

    if (this.failure) this.signalGroup('SIGKILL');
    else this.shells.release(shell, isReusable && shell.stdin.writable);
    if (exitCode === NOT_STARTED)
      this.failure ??= new GitError(
        'git_missing',
        `git cannot be started in ${cwd}. Check that git is on PATH.`,
      );
    if (this.failure) throw this.failure;
    return { exitCode, stderr: this.stderr };
  }

  /** Passes standard output on up to the end mark, and answers the exit status that follows it. */
  private readOutput(): Promise<number> {
    const { stdout: source } = this.shell;
    const trailer = this.endMark.length + STATUS_DIGITS;
    let held: Buffer = Buffer.alloc(0);
    this.stdout.on('drain', () => source.resume());
    return new Promise((fulfil) => {
      const read = (chunk: Buffer): void => {
        const bytes = Buffer.concat([held, chunk]);
        held = bytes.subarray(-trailer);
        const hasRoom = this.stdout.write(bytes.subarray(0, -held.length));
        const tail = held.toString('latin1');
        if (tail.length === trailer && tail.startsWith(this.endMark)) {
          source.off('data', read);
          this.hasExited = true;
          fulfil(Number(tail.slice(-STATUS_DIGITS)));
        } else if (!hasRoom && this.stdout.writable) source.pause();
      };
      source.on('data', read);
    });
  }

  private readErrors(): Promise<void> {
    const source = this.shell.stderr.setEncoding('utf8');
    return new Promise((fulfil) => {
      const read = (text: string): void => {
        const [stderr = '', afterMark] = (this.stderr + text).split(this.endMark);
        this.stderr =
          stderr.length > STDERR_LIMIT
            ? `${stderr.slice(0, STDERR_LIMIT / 2)}\n${stderr.slice(-STDERR_LIMIT / 4)}`
            : stderr;
        if (this.options.renewOnProgress) this.deadline?.refresh();
        if (afterMark === undefined) return;
        source.off('data', read);
        fulfil();
      };
      source.on('data', read);
    });
  }

  private feed(input: GitInput): void {
    // Git may stop reading early. Its exit status then tells why.
    pipeline(Readable.from(input), this.shell.stdio[3] as Writable, (error) => {
      if (error && !hasCode(error, 'EPIPE', 'ECONNRESET', 'ERR_STREAM_PREMATURE_CLOSE')) this.end(error);
    });
  }

  private signalGroup(signal: NodeJS.Signals): void {
    try {
      if (this.shell.pid) process.kill(-this.shell.pid, signal);
    } catch {
      // The group has already gone.
    }
  }
}
