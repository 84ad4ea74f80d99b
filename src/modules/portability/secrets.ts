import { KEY_MARK, mergeSpans, replaceSpans, SECRET_MARK, type Span } from './spans.js';

const SHORTEST = 6;
const SHORTEST_FRAGMENT = 12;

/** The secret values that this process holds. Whoever learns one registers it here, once. */
export class Secrets {
  private readonly formsByValue = new Map<string, readonly string[]>();
  private allForms: readonly string[] | null = null;

  /** Shorter values would match ordinary words, and are ignored. */
  add(value: string | null | undefined): void {
    if (!value || value.length < SHORTEST || KEY_MARK.includes(value) || this.formsByValue.has(value)) return;
    this.formsByValue.set(value, formsOf(value));
    this.allForms = null;
  }

  /** For a token that has expired, so that a long-lived process does not collect them. */
  forget(value: string): void {
    if (this.formsByValue.delete(value)) this.allForms = null;
  }

  values(): readonly string[] {
    return [...this.formsByValue.keys()];
  }

  /** Each value as it is, and as a URL, JSON, base64 or hex would carry it. */
  forms(): readonly string[] {
    return (this.allForms ??= [...new Set([...this.formsByValue.values()].flat())]);
  }

  occurIn(content: string | Buffer): boolean {
    return this.forms().some((form) => content.includes(form));
  }

  find(text: string): Span[] {
    return this.forms().flatMap((form) => occurrences(text, form));
  }

  mask(text: string): string {
    return replaceSpans(text, mergeSpans(this.find(text)));
  }
}

function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const fragments = [...base64Fragments(bytes), bytes.toString('hex'), ...linesOf(value)];
  return [
    value,
    encodeURIComponent(bytes.toString()),
    JSON.stringify(value).slice(1, -1),
    bytes.toString('base64').replace(/=+$/, ''),
    ...fragments.filter((fragment) => fragment.length >= SHORTEST_FRAGMENT),
  ];
}

/** Inside longer data, such as `user:password`, a value starts at one of three offsets and shares its edges. */
function base64Fragments(bytes: Buffer): string[] {
  return [0, 1, 2].flatMap((offset) => {
    const shifted = Buffer.concat([Buffer.alloc(offset), bytes]);
    const [start, end] = [Math.ceil((offset * 4) / 3), Math.floor((shifted.length * 4) / 3)];
    return [shifted.toString('base64').slice(start, end), shifted.toString('base64url').slice(start, end)];
  });
}

/** A key of many lines is often printed line by line. Its armour and any prose in it are no secret. */
function linesOf(value: string): string[] {
  const lines = value.split('\n').map((line) => line.trim());
  return lines.filter((line) => /^\S+$/.test(line) && !line.startsWith('-----'));
}

function occurrences(text: string, form: string): Span[] {
  const spans: Span[] = [];
  for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + 1)) {
    spans.push({ start, end: start + form.length, mark: SECRET_MARK });
  }
  return spans;
}
