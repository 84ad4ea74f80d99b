/** A run's conversation while it goes on. Only the built-in server has it, under `/api/ext`. */

/** An entry of `agent-transcript/1`. Any runner may have written it, so a reader checks what it uses. */
export interface TranscriptEntry {
  /** From 1 in each turn, as is `call`. */
  seq: number;
  at: string;
  kind: 'assistant' | 'user' | 'tool_call' | 'tool_result';
  text?: string;
  /** Pairs a result with its call. */
  call?: number;
  callId?: string;
  tool?: string;
  input?: string;
  output?: string;
  isError?: boolean;
  /** The runner keeps tool results to itself. This one had `outputChars` characters. */
  withheld?: boolean;
  outputChars?: number;
  truncated?: boolean;
}

/** `POST /runs/{id}/conversation` adds these, or answers 409 `budget_exceeded`. */
export interface ConversationBody {
  entries: TranscriptEntry[];
}

export const MOST_ENTRIES_AT_ONCE = 1000;

/** `GET /runs/{id}/conversation?after=N` answers what has come since, oldest first. */
export interface Conversation {
  items: TranscriptEntry[];
  /** For the next call. */
  after: number;
  more: boolean;
}
