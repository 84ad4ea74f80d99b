import { resolve } from 'node:path';
import { pipeline, Readable, type Writable } from 'node:stream';
import { quote } from 'shlex';
import { hasCode } from '../errors/errors.js';
import { GitError } from './git-error.js';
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
}

const STDERR_LIMIT = 32 * 1024;
const GRACE_MS = 1000;

const NOT_STARTED = 127;

/** Descriptor 3 is git's input. */
const PLAIN = 'exec git "$@" <&3 3<&-';

/** The shell's own input closes when the daemon dies. TERM comes first, so that git removes its lock files. */
const TETHERED = `exec 4<&0
(read _ <&4; trap '' TERM; kill -TERM 0; sleep 1; kill -KILL 0) >/dev/null 2>&1 3<&- &
git "$@" <&3 3<&- 4<&-; status=$?
kill -KILL $!; wait $! 2>/dev/null; exit $status`;

/** One git command in a process group of its own, with no terminal to prompt on. */
export class GitProcess {
  readonly stdout: Readable;
  /** Rejects on a deadline, an abort or a failure to start, but not on an exit status. */
  readonly ended: Promise<{ exitCode: number; stderr: string }>;
  private readonly child: Shell;
  private failure: Error | undefined;
  private closed = false;

  constructor(
    shells: WarmShells,
    args: readonly string[],
    env: Record<string, string>,
    options: ProcessOptions,
  ) {
    const { cwd = '/', input, timeoutSeconds, signal, tethered } = options;
    signal?.throwIfAborted();
    const script = scriptFor(args, env, cwd, tethered ? TETHERED : PLAIN);
    this.child = shells.take();
    this.child.stdin.write(script);
    this.stdout = this.child.stdout;

    const late = (): void =>
      this.end(new GitError('git_timeout', `git ${args[0]} did not finish within ${timeoutSeconds} s.`));
    const deadline = timeoutSeconds ? setTimeout(late, timeoutSeconds * 1000) : undefined;
    const abort = (): void => this.end(signal?.reason as Error);
    signal?.addEventListener('abort', abort);

    let stderr = '';
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr += text;
      if (stderr.length > STDERR_LIMIT)
        stderr = `${stderr.slice(0, STDERR_LIMIT / 2)}\n${stderr.slice(-STDERR_LIMIT / 4)}`;
      if (options.renewOnProgress) deadline?.refresh();
    });
    this.feed(input);

    this.ended = new Promise((fulfil, reject) =>
      this.child.on('close', (exitCode) => {
        this.closed = true;
        clearTimeout(deadline);
        signal?.removeEventListener('abort', abort);
        if (exitCode === NOT_STARTED)
          this.failure ??= new GitError(
            'git_missing',
            `git cannot be started in ${cwd}. Check that git is on PATH.`,
          );
        if (!this.failure) return fulfil({ exitCode: exitCode ?? 128, stderr });
        this.signalGroup('SIGKILL');
        reject(this.failure);
      }),
    );
    this.ended.catch(() => undefined);
  }

  /** Ends git and its children. `ended` then rejects with `reason`. */
  end(reason: Error): void {
    if (this.closed || this.failure) return;
    this.failure = reason;
    this.signalGroup('SIGTERM');
    const force = setTimeout(() => {
      this.signalGroup('SIGKILL');
      for (const stream of this.child.stdio) stream?.destroy();
    }, GRACE_MS);
    this.child.on('close', () => clearTimeout(force));
  }

  private feed(input: GitInput | undefined): void {
    // Git may stop reading early. Its exit status then tells why.
    const stdin = this.child.stdio[3] as Writable;
    if (input === undefined || typeof input === 'string' || Buffer.isBuffer(input))
      return void stdin.end(input);
    pipeline(Readable.from(input), stdin, (error) => {
      if (error && !hasCode(error, 'EPIPE', 'ECONNRESET', 'ERR_STREAM_PREMATURE_CLOSE')) this.end(error);
    });
  }

  private signalGroup(signal: NodeJS.Signals): void {
    try {
      if (this.child.pid) process.kill(-this.child.pid, signal);
    } catch {
      // The group has already gone.
    }
  }
}

/** In braces, so that a script which is cut short does not run at all. `command` passes over a name that the shell refuses. */
function scriptFor(
  args: readonly string[],
  env: Record<string, string>,
  cwd: string,
  launch: string,
): string {
  const exports = Object.entries(env).map(([name, value]) => `command export ${quote(`${name}=${value}`)}`);
  const script = `{ cd ${quote(resolve(cwd))} || exit ${NOT_STARTED}
{ ${exports.join('\n')}; } 2>/dev/null
set -- ${args.map(quote).join(' ')}
${launch}; }\n`;
  if (script.includes('\0')) throw new GitError('git_failed', `git ${args[0]} was given a NUL character.`);
  return script;
}
