import type { Readable } from 'node:stream';
import { hasCode } from '../errors/errors.js';
import { type Line, LineSplitter } from './line-splitter.js';
import type { LineListener, OutputLine, ProcessRequest } from './process-types.js';

const MAX_LINE_BYTES = 4 * 1024 * 1024;
const TAIL_CHARS = 4000;
const PATIENCE_TICKS = 20;
const TICK_MS = 50;

/** Reads one output stream of a process, no faster than the listener takes its lines. */
export class OutputReader {
  /** Rejects with what the listener threw. */
  readonly done: Promise<void>;
  private listener: LineListener | undefined;
  private waitingForListener = false;
  private lastBytes: Buffer = Buffer.alloc(0);

  constructor(
    private readonly name: OutputLine['stream'],
    private readonly stream: Readable,
    private readonly request: Pick<ProcessRequest, 'onLine' | 'onOutput' | 'maxLineBytes'>,
  ) {
    this.listener = request.onLine;
    this.done = this.read();
  }

  /** It never begins inside a line or, failing that, a word: the end of a secret could not be recognised. */
  tail(): string {
    const text = this.lastBytes.toString();
    return text.length <= TAIL_CHARS ? text : text.slice(-TAIL_CHARS).replace(/^(.*\n(?=\s*\S)|\S*)/, '');
  }

  /** For when the writers have ended: delivers the rest, without waiting for a stranger who was handed the pipe. */
  async finish(): Promise<void> {
    let ticks = 0;
    const patience = setInterval(() => {
      if (!this.waitingForListener && ++ticks > PATIENCE_TICKS) this.stream.destroy();
    }, TICK_MS);
    await this.done.finally(() => clearInterval(patience));
  }

  private async read(): Promise<void> {
    const splitter = new LineSplitter(this.request.maxLineBytes ?? MAX_LINE_BYTES);
    for await (const chunk of this.chunks()) {
      this.lastBytes = Buffer.concat([this.lastBytes, chunk.subarray(-4 * TAIL_CHARS)]).subarray(
        -4 * TAIL_CHARS,
      );
      this.request.onOutput?.();
      if (this.listener) await this.deliver(splitter.push(chunk));
    }
    await this.deliver(splitter.end());
  }

  private async *chunks(): AsyncGenerator<Buffer> {
    try {
      yield* this.stream;
    } catch (error) {
      if (!hasCode(error, 'ERR_STREAM_PREMATURE_CLOSE', 'ECONNRESET')) throw error;
    }
  }

  private async deliver(lines: Iterable<Line>): Promise<void> {
    for (const { text, truncated } of lines) {
      if (!this.listener) return;
      let answer = this.listener({ stream: this.name, text, truncated });
      if (answer instanceof Promise) {
        this.waitingForListener = true;
        answer = await answer;
        this.waitingForListener = false;
      }
      if (answer === false) this.listener = undefined;
    }
  }
}
