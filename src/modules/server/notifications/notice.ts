/** Something that people are told, as it waits in the outbox. */
export interface Notice {
  readonly event:
    | `task.${'review' | 'blocked' | 'done' | 'cancelled'}`
    | `work.${'adapter_paused' | 'budget_spent' | 'no_runner'}`
    | 'schedule.failed';
  /** A sentence. */
  readonly summary: string;
  readonly task: { readonly id: string; readonly publicId: string; readonly title: string } | null;
}

const ZERO_WIDTH_SPACE = '\u200b';
const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/**
 * Users' words for one line of a chat. Slack pings and links through `<…>`; Mattermost also through a bare `@name`
 * and `[…](…)`, which an invisible space breaks.
 */
export function chatText(text: string): string {
  return text
    .replace(/[\p{Cc}\s\u202a-\u202e\u2066-\u2069]+/gu, ' ')
    .trim()
    .replace(/[&<>]/g, (sign) => ENTITIES[sign] ?? sign)
    .replace(/@|\](?=\()/g, `$&${ZERO_WIDTH_SPACE}`);
}
