import { CodedError } from '../errors/errors.js';

export interface OutputLine {
  readonly stream: 'stdout' | 'stderr';
  /** Without its line ending. */
  readonly text: string;
  /** The line was longer than `maxLineBytes`, and `text` is its beginning. */
  readonly truncated: boolean;
}

/**
 * While a returned promise is pending, no further line of that stream is delivered and the process is slowed to match.
 * `false` asks for no more lines of the stream, which is then only drained. A throw stops the process and is passed on.
 */
export type LineListener = (line: OutputLine) => unknown;

export interface ProcessRequest {
  /** A path, or a name on the process's own PATH. */
  readonly command: string;
  readonly args?: readonly string[];
  readonly cwd: string;
  /** The public id of the task that the process works for, or another label. One owner's processes share a home and temporary files. */
  readonly owner: string;
  /** Laid over the allow-listed environment. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Further variables of the daemon's to pass on. A name that ends in `*` is a prefix. */
  readonly credentials?: readonly string[];
  /** Paths that the sandbox shows read-only, even where it would hide them. Missing ones are passed over. */
  readonly readable?: readonly string[];
  /** Paths that the sandbox shows writable. The deepest of the two lists decides. `cwd` is always shown. */
  readonly writable?: readonly string[];
  /** Paths that are shown read-only if they would be hidden, and are otherwise left as they are. */
  readonly revealed?: readonly string[];
  /** Files that are shown read-only, unless the sandbox hides them on purpose. */
  readonly named?: readonly string[];
  /** The process finds each replaced by `source`, which is writable. Without mounts, it must lie in an XDG folder. */
  readonly replaced?: readonly { readonly path: string; readonly source: string }[];
  /** What it installs into a toolchain stays for the owner's later processes. Only one such may run at a time. */
  readonly keepInstalls?: boolean;
  /** Its session yields the processor to all others. */
  readonly background?: boolean;
  /** Ports on which the daemon serves this process at 127.0.0.1. They stay reachable when its network is its own. */
  readonly ports?: readonly number[];
  /** Written to stdin, which `run` then closes. */
  readonly input?: string;
  readonly onLine?: LineListener;
  /** Called for each piece of output, whether or not it ends a line. */
  readonly onOutput?: () => void;
  /** What the process's own children printed when they failed. It is searched for denials, however the process ends. */
  readonly innerFailures?: () => string;
  /** Default: 4 MiB. */
  readonly maxLineBytes?: number;
  readonly timeoutSeconds?: number;
  /** What asks the processes to end. Default: SIGTERM. */
  readonly stopSignal?: NodeJS.Signals;
  /** Time between SIGTERM and SIGKILL, for the process and for what it leaves running. Default: 5. */
  readonly graceSeconds?: number;
  /** Stops the process. The call still resolves, with the ending `stopped`. */
  readonly signal?: AbortSignal;
}

export interface ProcessExit {
  readonly ending: 'exited' | 'stopped' | 'timed_out';
  /** As a shell gives it: 128 plus the signal's number for a process that a signal ended. */
  readonly exitCode: number;
  /** The end of stderr, at most 4,000 characters, not yet redacted. */
  readonly stderrTail: string;
  /** What the sandbox denied it, with the setting that allows each. Not yet redacted. */
  readonly denials?: readonly string[];
}

/** A process with its stdin still open. */
export interface ContainedProcess {
  /** Resolves when the text is taken, or when the process no longer reads. */
  write(text: string): Promise<void>;
  closeInput(): void;
  /** Stops the process as `signal` would, and answers `exited`. */
  stop(): Promise<ProcessExit>;
  /** Settles once every descendant has ended and every line is delivered. */
  readonly exited: Promise<ProcessExit>;
}

/** The process could not be started, or one of its descendants could not be ended. */
export class ProcessError extends CodedError<
  'command_not_found' | 'start_failed' | 'disk_full' | 'sandbox_unavailable' | 'processes_survived'
> {}
