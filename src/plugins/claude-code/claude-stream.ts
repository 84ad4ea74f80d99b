import {
  contentText,
  crashFailure,
  type FailureKind,
  modelFailure,
  type ProcessResult,
  type Trace,
  TurnFailure,
  type TurnOutcome,
} from 'control-plane-agent/plugin';

type Block =
  | { type: 'text'; text: string }
  | { type: 'thinking' | 'redacted_thinking' }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content?: unknown; is_error?: boolean };

type SystemEvent = { type: 'system' } & (
  | { subtype: 'init'; session_id: string; model?: string; tools?: string[] }
  | { subtype: 'api_retry'; attempt: number; error?: string; error_status?: number | null }
  | { subtype: 'permission_denied'; tool_use_id: string }
);

interface MessageEvent {
  type: 'assistant' | 'user';
  message?: { content?: Block[] | string };
  /** Set on the message that stands for a failed request to the model. */
  error?: string;
}

interface ResultEvent {
  type: 'result';
  subtype: string;
  is_error: boolean;
  result?: string;
  errors?: string[];
  api_error_status?: number | null;
  terminal_reason?: string;
  num_turns?: number;
  total_cost_usd?: number;
  usage?: Partial<
    Record<`${'input' | 'output' | 'cache_creation_input' | 'cache_read_input'}_tokens`, number>
  >;
}

export type ClaudeEvent = SystemEvent | MessageEvent | ResultEvent;

const KIND_OF_ERROR: Readonly<Record<string, FailureKind>> = {
  authentication_failed: 'credentials',
  billing_error: 'quota',
  rate_limit: 'quota',
  server_error: 'unavailable',
};

/** Maps the `stream-json` output of Claude Code. */
export class ClaudeStream {
  private result: ResultEvent | undefined;
  private apiError = '';
  private readonly denied = new Set<string>();

  constructor(private readonly trace: Trace) {}

  take(event: ClaudeEvent): void {
    if (event.type === 'system') this.system(event);
    else if (event.type === 'result') this.finish(event);
    else if (event.type === 'assistant' || event.type === 'user') this.message(event);
  }

  /** The exit status says little: it is 0 after an interrupt, and an API error has the subtype `success`. */
  outcome(exit: ProcessResult): TurnOutcome {
    if (!this.result) throw crashFailure('Claude Code', exit);
    const { is_error: failed, result, errors, subtype, api_error_status: status } = this.result;
    if (!failed) return { summary: result, metadata: { subtype } };

    const message = result || errors?.join(' ') || `Claude Code ended with ${subtype}.`;
    if (message.includes('No conversation found')) throw new TurnFailure('session_gone', message);
    const kind = KIND_OF_ERROR[this.apiError];
    throw kind ? new TurnFailure(kind, message) : modelFailure(message, status);
  }

  private system(event: SystemEvent): void {
    if (event.subtype === 'init') this.trace.session(event.session_id, event);
    else if (event.subtype === 'permission_denied') this.denied.add(event.tool_use_id);
    else if (event.subtype === 'api_retry' && event.error === 'authentication_failed' && event.attempt > 1) {
      // One retry lets it refresh a login. Left alone, it would go on for three minutes.
      throw new TurnFailure(
        'credentials',
        `The model's provider refused the credentials (${event.error_status}).`,
      );
    }
  }

  private message({ type, message, error }: MessageEvent): void {
    this.apiError = error ?? '';
    for (const block of Array.isArray(message?.content) ? message.content : []) {
      if (block.type === 'text') this.trace.message(block.text, type);
      else if (block.type === 'tool_use') this.trace.toolCall(block.id, block.name, block.input);
      else if (block.type === 'thinking' || block.type === 'redacted_thinking') this.trace.reasoning();
      else if (block.type === 'tool_result') {
        const failure = this.denied.delete(block.tool_use_id) ? 'denied' : 'failed';
        this.trace.toolResult(
          block.tool_use_id,
          contentText(block.content),
          block.is_error ? failure : 'completed',
        );
      }
    }
  }

  private finish(result: ResultEvent): void {
    this.result = result;
    const { usage = {}, num_turns: turns, total_cost_usd: costUsd } = result;
    const cached = (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0);
    this.trace.usage({
      inputTokens: (usage.input_tokens ?? 0) + cached,
      outputTokens: usage.output_tokens,
      turns,
    });
    // A turn that never reached the model reports 0, which is not the session's total.
    if (costUsd) this.trace.sessionUsage({ costUsd });
  }
}
