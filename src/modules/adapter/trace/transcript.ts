import type { JsonObject } from '../../protocol/common.js';

/** Counted as JSON in bytes, so that the whole artifact fits the protocol's 1 MiB in any alphabet. */
const BUDGET_BYTES = 512 * 1024;
const SMALLEST_ENTRY_BYTES = 100;
const CUT_MARK = /… \[truncated \d+ chars\]$/;

export function wasCut(text: string): boolean {
  return CUT_MARK.test(text.slice(-50));
}

/** The entries and counts of an `agent-transcript/1`. It takes text that is already redacted. */
export class Transcript {
  readonly entries: JsonObject[] = [];
  readonly stats = {
    assistantMessages: 0,
    userMessages: 0,
    toolCalls: 0,
    toolErrors: 0,
    hiddenReasoningBlocks: 0,
    truncatedEntries: 0,
    droppedEntries: 0,
  };
  onEntry?: () => void;
  private bytesLeft = BUDGET_BYTES;

  get truncated(): boolean {
    return this.stats.truncatedEntries + this.stats.droppedEntries > 0;
  }

  /** `fields` is not called once the transcript is full, which saves redacting what would be dropped. */
  add(kind: string, fields: () => JsonObject): void {
    if (this.bytesLeft < SMALLEST_ENTRY_BYTES || !this.fit(kind, fields())) this.stats.droppedEntries += 1;
  }

  private fit(kind: string, fields: JsonObject): boolean {
    const truncated = Object.values(fields).some((value) => typeof value === 'string' && wasCut(value));
    const head = { seq: this.entries.length + 1, at: new Date().toISOString(), kind };
    const json = JSON.stringify({ ...head, ...fields, ...(truncated && { truncated }) });
    const bytes = Buffer.byteLength(json);
    if (bytes > this.bytesLeft) return false;
    this.bytesLeft -= bytes;
    // Parsed anew, because a slice of a string keeps the whole of that string in memory.
    this.entries.push(JSON.parse(json) as JsonObject);
    if (truncated) this.stats.truncatedEntries += 1;
    this.onEntry?.();
    return true;
  }
}
