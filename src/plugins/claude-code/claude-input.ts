import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import type { Turn, TurnMessage } from 'control-plane-agent/plugin';
import type { ClaudeEvent } from './claude-stream.js';

/** A wrapper that reads all its input before it starts Claude Code would otherwise wait for ever. */
const FIRST_EVENT_MS = 20_000;

/** The `stream-json` input of Claude Code: the prompt, and then what people say until it gives its result. */
export class ClaudeInput {
  readonly lines = new PassThrough({ objectMode: true });
  private readonly sent = new Map<string, TurnMessage>();
  private readonly silence = setTimeout(() => this.close(), FIRST_EVENT_MS);

  constructor({ prompt, onMessage, signal }: Pick<Turn, 'prompt' | 'onMessage' | 'signal'>) {
    signal.addEventListener('abort', () => this.close());
    this.send(prompt);
    onMessage((message) => {
      if (!this.lines.writableEnded) this.sent.set(this.send(message.text), message);
    });
  }

  /** It repeats a message at the moment when it puts it before the model. One that is still queued at the result is served first. */
  take(event: ClaudeEvent): void {
    clearTimeout(this.silence);
    if (event.type === 'user' && event.isReplay) this.sent.get(event.uuid ?? '')?.delivered();
    else if (event.type === 'result') this.close();
  }

  private close(): void {
    clearTimeout(this.silence);
    this.lines.end();
  }

  private send(content: string): string {
    const uuid = randomUUID();
    this.lines.write(`${JSON.stringify({ type: 'user', uuid, message: { role: 'user', content } })}\n`);
    return uuid;
  }
}
