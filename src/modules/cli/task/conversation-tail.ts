import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import type { Conversation, TranscriptEntry } from '../../protocol/conversation.js';
import { oneLine } from '../progress.js';
import { asText } from './run-facts.js';

interface Line {
  readonly at: string;
  readonly label: string;
  readonly text: string;
}

/** The log is for following a run. The transcript has more of each result. */
const RESULT_CHARS = 300;

/** What has been said and what tools have answered, where the server keeps that. */
export class ConversationTail {
  /** The agent's last message so far. */
  lastWords = '';
  private after: number | null = 0;
  private readonly lines: Line[] = [];

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly runId: string,
  ) {}

  /** All lines so far, so that none is lost when another part of the log cannot be read. */
  async read(): Promise<readonly Line[]> {
    while (this.after !== null) {
      const query: { after: number } = { after: this.after };
      const page = await this.client
        .ext<Conversation>('GET', path`/runs/${this.runId}/conversation`, undefined, { query })
        .catch(ifNotFound);
      this.after = page && page.after;
      for (const entry of page?.items ?? []) this.take(entry);
      if (!page?.more) break;
    }
    return this.lines;
  }

  /** A tool's call is among the run's actions. */
  private take({ at, kind, text, output }: TranscriptEntry): void {
    const label = { assistant: 'agent', user: 'message', tool_result: 'result', tool_call: null }[kind];
    const said = asText(text ?? output);
    if (kind === 'assistant') this.lastWords = said;
    if (typeof label === 'string' && said.trim())
      this.lines.push({
        at: asText(at),
        label,
        text: kind === 'tool_result' ? oneLine(said, RESULT_CHARS) : said,
      });
  }
}
