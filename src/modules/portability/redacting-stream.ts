import { findPrivateKeys, LONGEST_KEY } from './private-keys.js';
import type { Redactor } from './redactor.js';

/** Of a line longer than this only the start is kept. */
const LONGEST_LINE = 1 << 20;

/**
 * Redacts text that arrives in pieces, wherever it was split. Only a private key spans lines,
 * so whole lines are let go at once, and a key is held until its end.
 */
export class RedactingStream {
  private held = '';
  private skipping = false;

  constructor(private readonly redactor: Pick<Redactor, 'text'>) {}

  /** Returns what is safe to pass on so far. */
  write(piece: string): string {
    const newline = piece.indexOf('\n');
    if (this.skipping && newline < 0) return '';
    this.held += this.skipping ? piece.slice(newline) : piece;
    this.skipping = false;
    const released = newline < 0 ? '' : this.release(settledLength(this.held));
    return this.held.length > LONGEST_LINE ? released + this.cutLine() : released;
  }

  /** Returns the rest. */
  end(): string {
    return this.release(this.held.length);
  }

  private release(length: number): string {
    const text = this.held.slice(0, length);
    this.held = this.held.slice(length);
    return this.redactor.text(text);
  }

  private cutLine(): string {
    const start = this.redactor.text(this.held, LONGEST_LINE / 4);
    this.held = '';
    this.skipping = true;
    return start;
  }
}

/** The length of the whole lines that no later text can change. */
function settledLength(text: string): number {
  let length = text.lastIndexOf('\n') + 1;
  for (const { start, end, closed } of findPrivateKeys(text).reverse()) {
    const reach = closed ? end : start + LONGEST_KEY;
    const unsettled = closed ? reach > length : reach > text.length || end >= length;
    if (unsettled && start < length) length = text.lastIndexOf('\n', start) + 1;
  }
  return length;
}
