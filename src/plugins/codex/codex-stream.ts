import {
  contentText,
  crashFailure,
  modelFailure,
  type ProcessResult,
  type Trace,
  TurnFailure,
} from 'control-plane-agent/plugin';

type Item = { id: string; status?: string } & (
  | { type: 'agent_message'; text: string }
  | { type: 'reasoning' }
  | { type: 'command_execution'; command: string; aggregated_output?: string; exit_code?: number | null }
  | { type: 'file_change'; changes: { path: string; kind: string }[] }
  | { type: 'web_search'; query: string }
  | {
      type: 'mcp_tool_call';
      server: string;
      tool: string;
      arguments?: unknown;
      result?: { content?: unknown } | null;
      error?: { message: string } | null;
    }
);

export type CodexEvent =
  | { type: 'thread.started'; thread_id: string }
  | { type: 'item.started' | 'item.completed'; item: Item }
  | {
      type: 'turn.completed';
      usage?: { input_tokens?: number; cached_input_tokens?: number; output_tokens?: number };
    }
  | { type: 'turn.failed'; error: { message: string } };

/** What a command prints when Codex's sandbox stopped it, or could not start at all. */
const SANDBOX_REFUSAL = /^bwrap: |Read-only file system/m;
const REJECTED_CALL =
  /codex_core::tools.*(rejected|blocked by|sandbox denied).*|sandbox_outcome.* outcome=denied/i;

const LOGGED_MODEL = /codex_otel.* model="?([^\s"}]+)/;

/** Makes Codex log what its sandbox denied. These events hold no prompt and no command. */
export const LOG_FILTER = 'error,codex_otel.trace_safe=info';

/** Maps the output of `codex exec --json`. Its `error` lines and items are notices, and end nothing. */
export class CodexStream {
  private completed = false;
  private failure: string | undefined;
  private rejections = 0;
  private threadId: string | undefined;

  constructor(
    private readonly trace: Trace,
    private readonly resumeId: string | null,
    private model?: string,
  ) {}

  get finished(): boolean {
    return this.completed || this.failure !== undefined;
  }

  take(event: CodexEvent): void {
    if (event.type === 'thread.started') this.begin(event.thread_id);
    else if (event.type === 'item.started') this.open(event.item);
    else if (event.type === 'item.completed') this.close(event.item);
    else if (event.type === 'turn.failed') this.failure = event.error.message;
    else if (event.type === 'turn.completed') {
      this.completed = true;
      this.trace.sessionUsage({
        inputTokens: event.usage?.input_tokens,
        cachedTokens: event.usage?.cached_input_tokens || undefined,
        outputTokens: event.usage?.output_tokens,
      });
    }
  }

  /** Only stderr tells which model Codex has chosen, and of a call that the sandbox rejects. */
  takeLog(line: string): void {
    if (!this.model) this.noteModel(LOGGED_MODEL.exec(line.slice(0, 4000))?.[1]);
    const rejection = REJECTED_CALL.exec(line.slice(0, 4000))?.[0];
    if (!rejection) return;
    const id = `rejected_${++this.rejections}`;
    this.trace.toolCall(id, rejection.includes('patch') ? 'file_change' : 'command_execution', {});
    this.trace.toolResult(id, rejection, 'denied');
  }

  assertCompleted(exit: ProcessResult): void {
    if (this.failure !== undefined) throw modelFailure(this.failure);
    if (this.completed) return;
    if (exit.stderr.includes('no rollout found')) throw new TurnFailure('session_gone', exit.stderr);
    throw crashFailure('Codex', exit);
  }

  private begin(threadId: string): void {
    // Given an id that it cannot parse, Codex silently starts a new thread.
    if (this.resumeId && threadId !== this.resumeId) {
      throw new TurnFailure('session_gone', `Codex did not resume ${this.resumeId}.`);
    }
    this.threadId = threadId;
    this.noteModel(this.model);
  }

  private noteModel(model: string | undefined): void {
    this.model = model;
    if (this.threadId) this.trace.session(this.threadId, { model });
  }

  private open(item: Item): void {
    const { trace } = this;
    if (item.type === 'command_execution') trace.toolCall(item.id, item.type, { command: item.command });
    else if (item.type === 'web_search') trace.toolCall(item.id, item.type, { query: item.query });
    else if (item.type === 'mcp_tool_call')
      trace.toolCall(item.id, `mcp.${item.server}.${item.tool}`, item.arguments);
    else if (item.type === 'file_change') {
      trace.toolCall(item.id, item.type, { path: item.changes[0]?.path, changes: item.changes });
    }
  }

  private close(item: Item): void {
    if (item.type === 'agent_message') return this.trace.message(item.text);
    if (item.type === 'reasoning') return this.trace.reasoning();
    // Some calls are only reported once they have ended. Opening an open call does nothing.
    this.open(item);
    const output = outputOf(item);
    const refused =
      item.status === 'declined' || (item.status === 'failed' && SANDBOX_REFUSAL.test(String(output)));
    this.trace.toolResult(
      item.id,
      output,
      refused ? 'denied' : item.status === 'failed' ? 'failed' : 'completed',
    );
  }
}

function outputOf(item: Item): unknown {
  if (item.type === 'command_execution') return `[exit ${item.exit_code}]\n${item.aggregated_output ?? ''}`;
  if (item.type === 'mcp_tool_call') return item.error?.message ?? contentText(item.result?.content);
  return item.status ?? '';
}
