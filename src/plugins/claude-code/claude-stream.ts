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

type Tokens = Partial<
  Record<`${'input' | 'output' | 'cache_creation_input' | 'cache_read_input'}_tokens`, number>
>;

type SystemEvent = { type: 'system' } & (
  | { subtype: 'init'; session_id: string; model?: string; tools?: string[] }
  | { subtype: 'api_retry'; attempt: number; error?: string; error_status?: number | null }
  | { subtype: 'permission_denied'; tool_use_id: string }
  | { subtype: 'task_started' | 'task_notification'; task_id: string; task_type?: string }
);

interface MessageEvent {
  type: 'assistant' | 'user';
  message?: { id?: string; content?: Block[] | string; usage?: Tokens };
  /** Set on a subagent's messages. */
  parent_tool_use_id?: string | null;
  /** Set on the message that stands for a failed request to the model. */
  error?: string;
  /** Set on a line of the input that is repeated, with the `uuid` that it was given. */
  isReplay?: boolean;
  uuid?: string;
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
  usage?: Tokens;
}

interface LimitEvent {
  type: 'rate_limit_event';
  /** `resetsAt` is in seconds since 1970. */
  rate_limit_info?: { status?: string; resetsAt?: number };
}

export type ClaudeEvent = SystemEvent | MessageEvent | ResultEvent | LimitEvent;

/** Some versions give this notice as the result of a turn that went well. */
const CAP_NOTICE = /^Spending cap reached\b.{0,80}$/;

const KIND_OF_ERROR: Readonly<Record<string, FailureKind>> = {
  authentication_failed: 'credentials',
  billing_error: 'quota',
  model_not_found: 'misconfigured',
  rate_limit: 'quota',
  server_error: 'unavailable',
};

const NO_TOKENS = { input: 0, cached: 0, output: 0 };

function totalsOf(tokens: Tokens): typeof NO_TOKENS {
  const cached = tokens.cache_read_input_tokens ?? 0;
  const input = (tokens.input_tokens ?? 0) + (tokens.cache_creation_input_tokens ?? 0) + cached;
  return { input, cached, output: tokens.output_tokens ?? 0 };
}

/** Maps the `stream-json` output of Claude Code. */
export class ClaudeStream {
  private result: ResultEvent | undefined;
  private apiError = '';
  private resetsAt: Date | undefined;
  private idle = false;
  /** What the messages since the last result have reported. */
  private counted = NO_TOKENS;
  private countedMessage: string | undefined;
  private readonly denied = new Set<string>();
  private readonly subagents = new Set<string>();

  constructor(private readonly trace: Trace) {}

  /** A subagent in the background goes on after the result, and then starts another round. */
  get finished(): boolean {
    return this.idle && this.subagents.size === 0;
  }

  take(event: ClaudeEvent): void {
    if (event.type === 'system') this.system(event);
    else if (event.type === 'result') this.finish(event);
    else if (event.type === 'rate_limit_event') this.limit(event);
    else if (event.type === 'user' && event.isReplay) this.idle = false;
    else if (event.type === 'assistant' || event.type === 'user') this.message(event);
  }

  /** The exit status says little: it is 0 after an interrupt, and an API error has the subtype `success`. */
  outcome(exit: ProcessResult): TurnOutcome {
    if (!this.result) throw crashFailure('Claude Code', exit);
    const { is_error: failed, result, errors, subtype, api_error_status: status } = this.result;
    if (!failed && !CAP_NOTICE.test(result ?? '')) return { summary: result, metadata: { subtype } };

    const message = result || errors?.join(' ') || `Claude Code ended with ${subtype}.`;
    if (message.includes('No conversation found')) throw new TurnFailure('session_gone', message);
    const kind = KIND_OF_ERROR[this.apiError] ?? modelFailure(message, status).kind;
    throw new TurnFailure(kind, message, kind === 'quota' ? this.resetsAt : undefined);
  }

  private system(event: SystemEvent): void {
    if (event.subtype === 'init') {
      this.idle = false;
      this.trace.session(event.session_id, event);
    } else if (event.subtype === 'task_started' && /agent|workflow/.test(event.task_type ?? ''))
      this.subagents.add(event.task_id);
    else if (event.subtype === 'task_notification') this.subagents.delete(event.task_id);
    else if (event.subtype === 'permission_denied') this.denied.add(event.tool_use_id);
    else if (event.subtype === 'api_retry' && event.error === 'authentication_failed' && event.attempt > 1) {
      // One retry lets it refresh a login. Left alone, it would go on for three minutes.
      throw new TurnFailure(
        'credentials',
        `The model's provider refused the credentials (${event.error_status}).`,
      );
    }
  }

  private limit({ rate_limit_info: info }: LimitEvent): void {
    this.resetsAt = info?.status === 'rejected' && info.resetsAt ? new Date(info.resetsAt * 1000) : undefined;
  }

  private message({ type, message, error, parent_tool_use_id: parent }: MessageEvent): void {
    this.idle = false;
    this.apiError = error ?? '';
    // Each block of a message repeats its usage.
    if (message?.usage && !parent && message.id !== this.countedMessage) {
      this.countedMessage = message.id;
      const { input, cached, output } = totalsOf(message.usage);
      const { counted } = this;
      this.countUpTo({
        input: counted.input + input,
        cached: counted.cached + cached,
        output: counted.output + output,
      });
    }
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
    this.idle = true;
    const { usage = {}, num_turns: turns, total_cost_usd: costUsd } = result;
    this.countUpTo(totalsOf(usage), turns);
    this.counted = NO_TOKENS;
    // A turn that never reached the model reports 0, which is not the session's total.
    if (costUsd) this.trace.sessionUsage({ costUsd });
  }

  /** A message tells its output only in part, and the result has the rest. */
  private countUpTo(totals: typeof NO_TOKENS, turns?: number): void {
    const more = (name: keyof typeof totals): number => Math.max(totals[name] - this.counted[name], 0);
    const cachedTokens = more('cached') || undefined;
    this.trace.usage({ inputTokens: more('input'), cachedTokens, outputTokens: more('output'), turns });
    this.counted = totals;
  }
}
