import type { Redactor } from '../../portability/redactor.js';
import type { Trace, Usage } from '../api/turn.js';
import type { Activity } from '../turn-types.js';
import { leadingField, toolText } from './tool-text.js';
import { Transcript } from './transcript.js';
import { addUsage, cleanUsage, usageSince } from './usage.js';

export const SUMMARY_CHARS = 60_000;
const MESSAGE_CHARS = 20_000;
const TOOL_CHARS = 6000;
const MOST_OPEN_CALLS = 1000;
/** Such an id is safe as an argument and in a file name. */
export const SESSION_ID = /^\w[\w.:-]{0,119}$/;

export type TraceEvent =
  | Activity
  | { readonly kind: 'session'; readonly id: string }
  | { readonly kind: 'action'; readonly name: string };

interface OpenCall {
  readonly call: number;
  readonly tool: string;
}

/** Takes what an adapter reports of one turn, redacts it, keeps it within bounds and tells a listener. */
export class TurnRecord implements Trace {
  readonly transcript = new Transcript();
  readonly deniedTools = new Set<string>();
  sessionId: string | null = null;
  model: string | null = null;
  tools: readonly string[] = [];
  /** As the agent wrote it: redact it before use. */
  lastMessage = '';
  /** What the latest failed tools printed, the last one first. Not redacted. */
  toolFailures = '';

  /** What the agent has reported piece by piece, as against its session's totals. */
  added: Usage = {};
  /** Called after each report of usage, and when the model becomes known. */
  onUsage: (() => void) | undefined;

  private totals: Usage = {};
  private earlierTotals: Usage = {};
  private readonly open = new Map<string, OpenCall>();
  private closed = false;

  constructor(
    private readonly redactor: Redactor,
    private readonly keepToolResults: boolean,
    private readonly listener: (event: TraceEvent) => void,
  ) {}

  get used(): Usage {
    return addUsage(this.added, usageSince(this.earlierTotals, this.totals));
  }

  /** The session's figures so far, for an agent that counts by session. */
  get sessionTotals(): Usage {
    return { ...this.earlierTotals, ...this.totals };
  }

  /** What a plugin gets. Its functions work apart from the object, too. */
  forPlugin(): Trace {
    return {
      session: this.session.bind(this),
      message: this.message.bind(this),
      reasoning: this.reasoning.bind(this),
      toolCall: this.toolCall.bind(this),
      toolResult: this.toolResult.bind(this),
      action: this.action.bind(this),
      usage: this.usage.bind(this),
      sessionUsage: this.sessionUsage.bind(this),
    };
  }

  /** Says what the session had used before this turn. */
  countFrom(totals: Usage): void {
    this.earlierTotals = totals;
    this.totals = {};
  }

  session(id: string, details?: { model?: string; tools?: readonly string[] }): void {
    const { model, tools } = details ?? {};
    const before = this.model;
    if (model) this.model = this.name(model);
    if (this.model !== before) this.onUsage?.();
    if (Array.isArray(tools)) this.tools = tools.slice(0, 200).map((tool) => this.name(tool));
    if (id === this.sessionId || typeof id !== 'string' || !SESSION_ID.test(id)) return;
    this.sessionId = id;
    this.tell({ kind: 'session', id });
  }

  message(said: string, from: 'assistant' | 'user' = 'assistant'): void {
    const whole = toolText(said);
    if (this.closed || !whole.trim()) return;
    const text = this.redactor.text(whole, MESSAGE_CHARS);
    this.transcript.stats[from === 'user' ? 'userMessages' : 'assistantMessages'] += 1;
    this.transcript.add(from === 'user' ? from : 'assistant', () => ({ text }));
    if (from === 'user') return;
    this.lastMessage = whole;
    this.tell({ kind: 'message', text });
  }

  reasoning(): void {
    this.transcript.stats.hiddenReasoningBlocks += 1;
  }

  toolCall(id: string, name: string, given: unknown): void {
    const callId = this.name(id);
    if (this.closed || this.open.has(callId)) return;
    const [oldest] = this.open.keys();
    if (oldest !== undefined && this.open.size >= MOST_OPEN_CALLS) this.closeCall(oldest, true);

    const [call, tool] = [++this.transcript.stats.toolCalls, this.name(name)];
    const input = this.redactor.text(toolText(given), TOOL_CHARS);
    this.open.set(callId, { call, tool });
    this.transcript.add('tool_call', () => ({ call, callId, tool, input }));
    this.tell({ kind: 'tool_opened', call, tool, summary: this.summarize(given, input) });
  }

  toolResult(id: string, result: unknown, status: 'completed' | 'failed' | 'denied' = 'completed'): void {
    const callId = this.name(id);
    const opened = this.open.get(callId);
    if (!opened) return;
    const isError = status !== 'completed';
    if (isError) {
      this.transcript.stats.toolErrors += 1;
      this.toolFailures = `${toolText(result).slice(-TOOL_CHARS)}\n${this.toolFailures}`.slice(
        0,
        MESSAGE_CHARS,
      );
    }
    if (status === 'denied' && this.deniedTools.size < 20) this.deniedTools.add(opened.tool);
    this.transcript.add('tool_result', () => ({
      call: opened.call,
      callId,
      isError,
      ...this.output(result),
    }));
    this.closeCall(callId, isError);
  }

  action(name: string): void {
    this.tell({ kind: 'action', name: this.name(name) });
  }

  usage(usage: Usage): void {
    this.added = addUsage(this.added, cleanUsage(usage));
    this.onUsage?.();
  }

  sessionUsage(totals: Usage): void {
    this.totals = { ...this.totals, ...cleanUsage(totals) };
    this.onUsage?.();
  }

  heardOutput(): void {
    this.tell({ kind: 'output' });
  }

  /** Fails the calls that are still open, and ignores whatever a plugin reports later. */
  close(): void {
    for (const callId of this.open.keys()) this.closeCall(callId, true);
    this.closed = true;
  }

  private closeCall(callId: string, failed: boolean): void {
    const opened = this.open.get(callId);
    this.open.delete(callId);
    if (opened) this.tell({ kind: 'tool_closed', ...opened, failed });
  }

  private output(result: unknown): { output: string } | { withheld: true; outputChars: number } {
    const text = toolText(result);
    return this.keepToolResults
      ? { output: this.redactor.text(text, TOOL_CHARS) }
      : { withheld: true, outputChars: text.length };
  }

  private summarize(given: unknown, redactedInput: string): string {
    const field = leadingField(given);
    const line = field
      ? this.redactor.text(field, 1000).trim().split('\n', 1).join('')
      : redactedInput.replace(/\s+/g, ' ');
    return [...line.slice(0, 320)].slice(0, 160).join('');
  }

  private name(text: unknown): string {
    return structuredClone(this.redactor.text(toolText(text), 120));
  }

  private tell(event: TraceEvent): void {
    if (!this.closed) this.listener(event);
  }
}
