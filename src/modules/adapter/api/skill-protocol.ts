import type { PluginLog } from './plugin-host.js';

export type SkillData = Readonly<Record<string, unknown>>;

/** A way to reach skills, such as `http`. The runner holds the lease, keeps the time and checks the output. */
export interface SkillProtocol {
  readonly name: string;
  /** Called when a runner that serves this protocol starts. A throw stops the start-up. Null turns the protocol off. */
  open(host: SkillHost): SkillCaller | null | Promise<SkillCaller | null>;
}

export interface SkillCaller {
  /** If set, only skills with one of these entry points are taken. */
  readonly entrypoints?: readonly string[];
  /** If set, only skills whose endpoint is one of these, or has one of these origins, are taken. */
  readonly endpoints?: readonly string[];
  /** Makes one call. Throw a `SkillFailure` to name the cause. */
  call(call: SkillCall): Promise<SkillResult>;
}

export interface SkillCall {
  readonly invocationId: string;
  readonly idempotencyKey: string | null;
  readonly skill: { readonly name: string; readonly version: string };
  /** Empty when the contract has none, like `endpoint`. */
  readonly entrypoint: string;
  readonly endpoint: string;
  readonly inputs: SkillData;
  /** The settings of the skill's package: `{package, version, schemaRevision, values}`. */
  readonly settings: object | null;
  readonly timeoutSeconds: number;
  /** A bearer token for the contract's audience, and for nothing else. Only set for an https endpoint. */
  readonly token: string | null;
  /** Aborts on the time limit or a lost lease. */
  readonly signal: AbortSignal;
}

export interface SkillResult {
  readonly output: unknown;
  /** Kept if it is an object. */
  readonly cost?: unknown;
}

/** What the operator has set for skills, and a way to run them contained. */
export interface SkillHost {
  readonly local: readonly string[];
  readonly localEnv: Readonly<Record<string, string>>;
  readonly httpOrigins: readonly string[];
  readonly mcpOrigins: readonly string[];
  readonly mcpServers: SkillData;
  readonly privateHosts: readonly string[];
  readonly version: string;
  readonly log: PluginLog;

  /** Starts a process in the sandbox, in an empty folder of its own. */
  start(options: SkillProcessOptions): Promise<SkillProcess>;
}

export interface SkillProcessOptions {
  readonly command: string;
  readonly args?: readonly string[];
  /** Laid over the allow-listed environment. A file or folder that a value names is shown in the sandbox. */
  readonly env?: Readonly<Record<string, string>>;
  /** Further variables of the daemon's to pass on. */
  readonly variables?: readonly string[];
  /** It is a local skill, and gets the variables and the mounted secrets that the operator has set aside for those. */
  readonly local?: boolean;
  /** Gets each line of stdout. One that is longer than `MAX_SKILL_RESPONSE_BYTES` arrives cut. */
  readonly onLine: (text: string, truncated: boolean) => void;
  readonly signal: AbortSignal;
}

export interface SkillProcess {
  write(text: string): Promise<void>;
  closeInput(): void;
  /** Ends the process and its descendants. */
  stop(): Promise<unknown>;
  readonly exited: Promise<{ readonly exitCode: number; readonly stderrTail: string }>;
}

/** The most that is read of one answer. It leaves room for escapes around the 256 KiB that an output may have. */
export const MAX_SKILL_RESPONSE_BYTES = 4 * 1024 * 1024;

/** A call that failed. If it is `retryable`, the Control Plane offers it again while attempts remain. */
export class SkillFailure extends Error {
  override readonly name = 'SkillFailure';
  readonly retryable: boolean;
  readonly details: SkillData | undefined;

  constructor(
    readonly code: string,
    message: string,
    { retryable = false, details }: { readonly retryable?: boolean; readonly details?: SkillData } = {},
  ) {
    super(message);
    this.retryable = retryable;
    this.details = details;
  }
}
