import {
  crashFailure,
  modelFailure,
  type ProcessResult,
  type Trace,
  TurnFailure,
} from 'control-plane-agent/plugin';

interface ToolPart {
  tool: string;
  callID: string;
  state: {
    status: string;
    input?: unknown;
    output?: string;
    error?: string;
    metadata?: { exit?: number | null };
  };
}

interface StepPart {
  reason: string;
  cost?: number;
  tokens?: { input: number; output: number; reasoning?: number; cache?: { read: number; write: number } };
}

export type OpenCodeEvent = { sessionID: string } & (
  | { type: 'text'; part: { text: string } }
  | { type: 'reasoning' }
  | { type: 'tool_use'; part: ToolPart }
  | { type: 'step_finish'; part: StepPart }
  | { type: 'error'; error: { name: string; data?: { message?: string; statusCode?: number } } }
);

const DENIAL = /rejected permission|rule which prevents|unavailable tool/;

/** Maps the output of `opencode run --format json`, which has no event for its end. */
export class OpenCodeStream {
  /** Whether the latest event ended a step after which the model has no more to do. */
  finished = false;
  private lastReason: string | undefined;
  private failure: TurnFailure | undefined;

  constructor(
    private readonly trace: Trace,
    private readonly model?: string,
  ) {}

  take(event: OpenCodeEvent): void {
    this.finished = event.type === 'step_finish' && event.part.reason === 'stop';
    this.trace.session(event.sessionID, { model: this.model });
    if (event.type === 'text') this.trace.message(event.part.text);
    else if (event.type === 'reasoning') this.trace.reasoning();
    else if (event.type === 'tool_use') this.tool(event.part);
    else if (event.type === 'step_finish') this.step(event.part);
    else if (event.type === 'error') {
      const { name, data } = event.error;
      const message = data?.message ?? name;
      this.failure ??=
        name === 'ProviderAuthError'
          ? new TurnFailure('credentials', message)
          : modelFailure(message, data?.statusCode);
    }
  }

  assertCompleted(exit: ProcessResult): void {
    if (this.failure) throw this.failure;
    if (exit.stderr.includes('Session not found')) throw new TurnFailure('session_gone', exit.stderr);
    if (exit.exitCode !== 0 || !this.lastReason) throw crashFailure('OpenCode', exit);
    if (this.lastReason !== 'stop') {
      throw new TurnFailure('failed', `OpenCode's last step ended with the reason ${this.lastReason}.`);
    }
  }

  private tool({ tool, callID, state }: ToolPart): void {
    // A command that failed still has the status `completed`.
    const failed = state.status === 'error' || Boolean(state.metadata?.exit);
    const output = state.error ?? state.output ?? '';
    const denied = (state.status === 'error' || tool === 'invalid') && DENIAL.test(output);
    this.trace.toolCall(callID, tool, state.input);
    this.trace.toolResult(callID, output, denied ? 'denied' : failed ? 'failed' : 'completed');
  }

  private step({ reason, tokens, cost }: StepPart): void {
    this.lastReason = reason;
    // It goes on after some errors, such as a full context.
    this.failure = undefined;
    this.trace.usage({
      inputTokens: tokens && tokens.input + (tokens.cache?.read ?? 0) + (tokens.cache?.write ?? 0),
      cachedTokens: tokens?.cache?.read || undefined,
      outputTokens: tokens && tokens.output + (tokens.reasoning ?? 0),
      costUsd: cost,
      turns: 1,
    });
  }
}
