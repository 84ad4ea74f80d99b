import type { Redactor } from '../../portability/redactor.js';
import type { OutputLine, ProcessExit } from '../../process/process-types.js';
import { parseJson } from '../../validation/parse-json.js';
import type { ProcessOptions, ProcessResult } from '../api/turn.js';
import { SUMMARY_CHARS } from '../trace/turn-record.js';

/** More than the redactor reads to fill a summary, so that it never meets half a secret at the end. */
const STDOUT_CHARS = 400_000;
const STDERR_CHARS = 1000;
/** The length from which `stderrTail` has lost its beginning. */
const FULL_TAIL_CHARS = 4000;

/** Hands one process's lines to its adapter, and keeps a bounded part of the rest. */
export class ProcessOutput {
  private stdout = '';

  constructor(
    private readonly options: Pick<ProcessOptions, 'onEvent' | 'onStderr'>,
    private readonly redactor: Redactor,
  ) {}

  /** Answers whether further lines of that stream are wanted. */
  take({ stream, text, truncated }: OutputLine): boolean {
    const { onEvent, onStderr } = this.options;
    if (stream === 'stderr') {
      onStderr?.(text);
      return onStderr !== undefined;
    }
    if (onEvent) {
      const event = truncated ? undefined : parseObject(text);
      if (event) onEvent(event as never);
      return true;
    }
    if (this.stdout.length < STDOUT_CHARS) this.stdout += `${text}\n`;
    return this.stdout.length < STDOUT_CHARS;
  }

  result({ exitCode, stderrTail, denials = [] }: ProcessExit): ProcessResult {
    const stderr = [this.endOf(stderrTail), ...denials.map((denial) => this.redactor.text(denial))];
    return { exitCode, stdout: this.printed(), stderr: stderr.join('\n').trim() };
  }

  printed(): string {
    return this.redactor.text(this.stdout.trimEnd(), SUMMARY_CHARS);
  }

  /** A tail may begin inside a secret, which the redactor then cannot know. So its beginning is never shown. */
  private endOf(tail: string): string {
    const cut = tail.length >= FULL_TAIL_CHARS;
    const whole = cut ? tail.replace(/^[^]*-----END .*|^\S*/, '') : tail;
    const redacted = this.redactor.text(whole);
    const unsure = cut ? STDERR_CHARS - (tail.length - whole.length) : 0;
    return redacted.slice(Math.max(unsure, redacted.length - STDERR_CHARS, 0)).trim();
  }
}

function parseObject(line: string): object | undefined {
  return line.trimStart().startsWith('{') ? (parseJson(line) as object | undefined) : undefined;
}
