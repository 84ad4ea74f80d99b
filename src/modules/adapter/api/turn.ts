import type { ModelGateway } from './model-provider.js';

export interface Usage {
  readonly inputTokens?: number;
  /** Those of `inputTokens` that were read from the provider's cache, and cost less. */
  readonly cachedTokens?: number;
  readonly outputTokens?: number;
  readonly costUsd?: number;
  /** Requests to the model. */
  readonly turns?: number;
}

export interface TurnOutcome {
  /** Default: the agent's last message. */
  readonly summary?: string;
  /** Why the agent cannot go on without a person. */
  readonly blocked?: string;
  /** Added to the report's metadata. */
  readonly metadata?: Readonly<Record<string, string | number | boolean | undefined>>;
  /** Replaces the report's name, and adds to its content. */
  readonly report?: { readonly name?: string; readonly content?: Readonly<Record<string, unknown>> };
}

/** `Event` is the shape that the caller expects of the process's JSON lines. It is not checked. */
export interface ProcessOptions<Event = never> {
  readonly command: string;
  readonly args?: readonly string[];
  /** Laid over the allow-listed environment and the adapter's declared variables. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Written to stdin. `exec` also takes it piece by piece, and keeps stdin open until the last. */
  readonly input?: string | AsyncIterable<string>;
  /** Folders that hold the agent's login, sessions or caches. They are created and stay writable. */
  readonly stateFolders?: readonly (string | undefined)[];
  /** Gets each line of stdout that is a JSON object. A throw stops the process and is passed on. */
  readonly onEvent?: (event: Event) => void;
  /**
   * Asked by `exec` after each event: whether the agent has said its last word. A process that then lives on for
   * 5 seconds is stopped, and counts as having exited with 0.
   */
  readonly isFinished?: () => boolean;
  /** What asks the process to end, for an agent that reports its cost on SIGINT alone. Default: SIGTERM. */
  readonly stopSignal?: 'SIGINT' | 'SIGTERM';
  /** Gets each line of stderr. A throw stops the process and is passed on. */
  readonly onStderr?: (line: string) => void;
}

export interface ProcessResult {
  readonly exitCode: number;
  /** The beginning of stdout, redacted. Empty when `onEvent` took it. */
  readonly stdout: string;
  /** The end of stderr, redacted. */
  readonly stderr: string;
}

/** A process with its stdin still open. */
export interface Conversation {
  /** Writes one line of JSON. */
  send(message: unknown): Promise<void>;
  /** Closes stdin, ends the process and answers `exited`. */
  end(): Promise<ProcessResult>;
  readonly exited: Promise<ProcessResult>;
}

/** What the operator has set for an adapter. */
export interface Setup<Params> {
  readonly params: Params;
  /** `HOME` and the adapter's declared `credentials` and `variables`, as its processes get them. */
  readonly variables: Readonly<Record<string, string | undefined>>;
}

/** Starts processes in the sandbox. Each ends, with all its descendants, when the turn does. */
export interface Launcher<Params> extends Setup<Params> {
  /** Runs a process to its end, with stdin closed after `input`. It rejects when the turn is stopped. */
  exec<Event = never>(options: ProcessOptions<Event>): Promise<ProcessResult>;

  /** Starts a process that is spoken to in lines of JSON. */
  converse<Event = never>(options: ProcessOptions<Event>): Promise<Conversation>;
}

/** A stdio MCP server with the run's tools. It needs no credential. */
export interface McpServer {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
}

/** Takes what the agent did. All of it is redacted and cut to size, and no call waits or throws. */
export interface Trace {
  /** Names the agent's session. It may be called again as more becomes known. */
  session(id: string, details?: { readonly model?: string; readonly tools?: readonly string[] }): void;
  message(text: string, from?: 'assistant' | 'user'): void;
  /** Counts a block of reasoning, whose text is never stored. */
  reasoning(): void;
  toolCall(id: string, tool: string, input: unknown): void;
  /** `denied` means that the agent's own permissions kept the tool from running. */
  toolResult(id: string, output: unknown, status?: 'completed' | 'failed' | 'denied'): void;
  /** Records a step that is no tool call as an action of the run. */
  action(name: string): void;
  /** Adds to this turn's figures. */
  usage(usage: Usage): void;
  /** For figures that include the session's earlier turns, which the host subtracts. */
  sessionUsage(totals: Usage): void;
}

/** Something that a person has said during the turn. */
export interface TurnMessage {
  /** Ready to be shown to the agent. */
  readonly text: string;
  /** Call it once the agent has taken the message in. */
  readonly delivered: () => void;
}

export interface Turn<Params = Readonly<Record<string, unknown>>> extends Launcher<Params> {
  readonly task: {
    readonly id: string;
    readonly publicId: string;
    readonly title: string;
    readonly description: string;
    readonly customFields: Readonly<Record<string, unknown>>;
  };
  readonly run: { readonly id: string; readonly attempt: number };
  readonly prompt: string;
  /** The working copy, in which every process starts. */
  readonly directory: string;
  /** An empty folder outside the copy that lasts for this turn. */
  readonly scratch: string;
  /** Folders beside the copy that the agent must be able to read: neighbours and task inputs. */
  readonly readable: readonly string[];
  /** The session to continue. If it no longer exists, fail with `session_gone`; the turn is run again without. */
  readonly resumeId: string | null;
  /** Null unless the adapter declares `mcp` and the operator has left it on. */
  readonly mcp: McpServer | null;
  /** By name, those of the adapter's `providers` that are reached through the gateway. */
  readonly gateways: Readonly<Record<string, ModelGateway | undefined>>;
  /** The dollars that the turn may spend, for a CLI that takes a cap. Null for no cap. */
  readonly budgetUsd: number | null;
  /** Aborts on a cancel, a lost lease, a spent budget or the time limit. */
  readonly signal: AbortSignal;
  readonly trace: Trace;
  /** For an agent that takes input while it works. A message that is not delivered gets one more turn. */
  readonly onMessage: (listener: (message: TurnMessage) => unknown) => void;
}
