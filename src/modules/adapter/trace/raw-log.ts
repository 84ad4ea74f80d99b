import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Log } from '../../logging/log.js';
import { findPrivateKeys } from '../../portability/private-keys.js';
import { RedactingStream } from '../../portability/redacting-stream.js';
import type { Secrets } from '../../portability/secrets.js';
import { mergeSpans, replaceSpans } from '../../portability/spans.js';
import { findTokens } from '../../portability/token-patterns.js';
import type { OutputLine } from '../../process/process-types.js';

const FILE_BYTES = 32 * 1024 * 1024;
/** A shorter line counts as this much, so that a flood of tiny lines fills the log soon. */
const LEAST_LINE_BYTES = 64;
const LINE_CHARS = 256 * 1024;
/** How far past a cut a line is still read, so that a secret across the cut is seen whole. */
const LOOKAHEAD = 65_536;

/** An agent's output as it came, for its operator: secrets are masked, and paths are left. */
export class RawLog {
  private readonly masking = new RedactingStream({ text: (text, most) => this.mask(text, most) });
  private waiting: string[] = [];
  private bytesLeft = FILE_BYTES;
  private file: string | undefined;

  /** `chooseFile` is asked at the first write, by when the session is usually known. */
  constructor(
    private readonly chooseFile: () => string,
    private readonly secrets: Secrets,
    private readonly log: Log,
  ) {}

  /** Answers whether the log takes further lines. */
  add({ stream, text }: OutputLine): boolean {
    if (this.bytesLeft <= 0) return false;
    const kept = text.length > LINE_CHARS ? `${this.mask(text, LINE_CHARS)}… [truncated]` : text;
    const line = stream === 'stdout' ? kept : JSON.stringify({ stderr: kept });
    this.bytesLeft -= Math.max(Buffer.byteLength(line) + 1, LEAST_LINE_BYTES);
    if (this.waiting.length === 0) setImmediate(() => this.flush());
    this.waiting.push(this.bytesLeft > 0 ? line : '{"truncated":"The log is full."}');
    return this.bytesLeft > 0;
  }

  close(): void {
    this.flush();
    this.append(this.masking.end());
  }

  private flush(): void {
    if (this.waiting.length > 0) this.append(this.masking.write(`${this.waiting.join('\n')}\n`));
    this.waiting = [];
  }

  private append(text: string): void {
    if (!text) return;
    try {
      appendFileSync((this.file ??= this.open()), text, { mode: 0o600 });
    } catch (err) {
      this.bytesLeft = 0;
      this.log.warn('The raw log cannot be written', { err });
    }
  }

  private open(): string {
    const file = this.chooseFile();
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    this.bytesLeft -= statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    return file;
  }

  private mask(whole: string, most = whole.length): string {
    const text = whole.slice(0, most + LOOKAHEAD);
    const spans = [...this.secrets.find(text), ...findPrivateKeys(text), ...findTokens(text)];
    return replaceSpans(text, mergeSpans(spans), most);
  }
}
