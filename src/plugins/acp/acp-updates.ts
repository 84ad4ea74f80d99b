import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { contentText, type Trace } from 'control-plane-agent/plugin';

/** Far above what the host keeps of one message, so that its cut falls in text that it has redacted. */
const MESSAGE_CHARS = 1_000_000;
const MOST_WAITING_CALLS = 1000;

/** Maps the updates of an ACP session, which come in pieces, to whole messages and calls. */
export class AcpUpdates {
  private listening = false;
  private text = '';
  private thinking = false;
  /** What is known of each unfinished call: an update repeats only the fields that changed. */
  private readonly calls = new Map<string, ToolCallUpdate>();

  constructor(private readonly trace: Trace) {}

  /** What came before is a loaded session's history. */
  begin(): void {
    this.listening = true;
  }

  take(update: SessionUpdate): void {
    if (!this.listening) return;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        this.thinking = false;
        if (update.content.type === 'text' && this.text.length < MESSAGE_CHARS)
          this.text += update.content.text;
        break;
      case 'agent_thought_chunk':
        if (!this.thinking) this.trace.reasoning();
        this.thinking = true;
        break;
      case 'tool_call':
      case 'tool_call_update':
        this.flush();
        this.tool(update);
        break;
      case 'usage_update':
        if (update.cost?.currency === 'USD') this.trace.sessionUsage({ costUsd: update.cost.amount });
    }
  }

  flush(): void {
    this.trace.message(this.text);
    this.text = '';
    this.thinking = false;
  }

  private tool(update: ToolCallUpdate): void {
    const id = update.toolCallId;
    const changed = Object.entries(update).filter(([, value]) => value !== null);
    const call: ToolCallUpdate = { toolCallId: id, ...this.calls.get(id), ...Object.fromEntries(changed) };
    const { name, kind, title, status, rawInput } = call;
    // A pending call often has no input yet.
    if (status && status !== 'pending') this.trace.toolCall(id, name ?? kind ?? 'other', rawInput ?? title);
    if (status === 'completed' || status === 'failed') {
      this.calls.delete(id);
      this.trace.toolResult(id, outputOf(call), exitStatusOf(call) ? 'failed' : status);
    } else if (this.calls.has(id) || this.calls.size < MOST_WAITING_CALLS) this.calls.set(id, call);
  }
}

function outputOf({ content, rawOutput }: ToolCallUpdate): unknown {
  return content?.length
    ? contentText(content.map((item) => (item.type === 'content' ? item.content : item)))
    : rawOutput;
}

/** OpenCode calls a command that failed `completed`. */
function exitStatusOf({ rawOutput }: ToolCallUpdate): number | undefined {
  return (rawOutput as { metadata?: { exit?: number } } | undefined)?.metadata?.exit;
}
