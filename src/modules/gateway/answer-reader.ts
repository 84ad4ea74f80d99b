import { unescape } from 'node:querystring';
import { createParser } from 'eventsource-parser';
import { parseJson } from '../validation/parse-json.js';
import { type Data, isData } from '../validation/problems.js';

/** An answer or an event that is longer is still passed on, but not read. */
const LONGEST_CHARS = 32 * 1024 * 1024;
const SAYS_USAGE = /"usage(Metadata)?"\s*:\s*\{/;
/** Bedrock's stream has binary frames, each with one event in base64. */
const FRAMED_EVENT = /"bytes"\s*:\s*"([^"]*)"/g;

/** Gets what one answer has used so far, in the provider's own format. */
export type UsageListener = (usage: Data, model: string | undefined) => void;

/** Finds the usage in one answer of Anthropic's, OpenAI's or Google's format, as it passes. */
export class AnswerReader {
  private usage: Data = {};
  private model: string | undefined;
  private readonly decoder = new TextDecoder();
  private readonly events = createParser({ onEvent: ({ data }) => this.takeMessage(data) });
  private whole = '';
  private readonly isStream: boolean;
  private readonly isFramed: boolean;
  private unreadChars = 0;

  constructor(
    private readonly listener: UsageListener,
    contentType = '',
  ) {
    this.isStream = /event-stream/i.test(contentType);
    this.isFramed = /amazon\.eventstream/i.test(contentType);
  }

  take(chunk: Uint8Array): void {
    const text = this.decoder.decode(chunk, { stream: true });
    this.unreadChars += text.length;
    if (this.unreadChars > LONGEST_CHARS) return;
    if (this.isStream) this.events.feed(text);
    else this.whole += text;
    if (this.isFramed) this.takeFrames();
  }

  end(): void {
    if (this.isStream) this.events.feed('\n\n');
    else this.takeMessage(this.whole);
  }

  /** One JSON value. Most events of a stream are text, and are not parsed. */
  takeMessage(json: string): void {
    this.unreadChars = 0;
    if (!SAYS_USAGE.test(json)) return;
    const parts = [parseJson(json)].flat().filter(isData);
    for (const part of parts.flatMap((each) => [each, each.message, each.response]).filter(isData)) {
      const [usage, model] = [part.usage ?? part.usageMetadata, part.model ?? part.modelVersion];
      if (!isData(usage)) continue;
      if (typeof model === 'string') this.model = model;
      // Later events repeat some counts, and leave the others out or null.
      const given = Object.entries(usage).filter(
        ([name, value]) => value || (value === 0 && !this.usage[name]),
      );
      this.usage = { ...this.usage, ...Object.fromEntries(given) };
      this.listener(this.usage, this.model);
    }
  }

  private takeFrames(): void {
    let end = 0;
    for (const { 0: found, 1: event = '', index } of this.whole.matchAll(FRAMED_EVENT)) {
      this.takeMessage(Buffer.from(event, 'base64').toString());
      end = index + found.length;
    }
    this.whole = this.whole.slice(end);
  }
}

/** The model that a request asks for. A body may be megabytes long, and most clients put the model first. */
export function modelAskedFor(body: Buffer, path: string): string | undefined {
  const opening = body.toString('utf8', 0, 300);
  const named =
    /^\s*\{\s*(?:"type"\s*:\s*"[\w.]+"\s*,\s*)?"model"\s*:\s*"([^"\\]+)"/.exec(opening)?.[1] ??
    /\/models\/([^/:]+):/.exec(path)?.[1] ??
    /\/model\/([^/]+)\/invoke/
      .exec(path)
      ?.slice(1)
      .map((id) => unescape(id))[0] ??
    (Object(parseJson(body.toString())) as Data).model;
  return typeof named === 'string' ? named.slice(0, 200) : undefined;
}
