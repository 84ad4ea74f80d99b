import { CredentialFiles, type FileContent } from './credential-files.js';
import { KEY_MARK, mergeSpans, replaceSpans, SECRET_MARK, type Span } from './spans.js';

const SHORTEST = 6;
const SHORTEST_FRAGMENT = 12;

/** The secret values that this process holds. Whoever learns one registers it here, once. */
export class Secrets {
  private readonly added = new Set<string>();
  private allForms: readonly string[] | null = null;
  private readonly files = new CredentialFiles(() => (this.allForms = null));

  add(value: string | null | undefined): void {
    if (!value || !canBeHeld(value) || this.added.has(value)) return;
    this.added.add(value);
    this.allForms = null;
  }

  /**
   * Holds the credentials in a file, or in a folder's files, as they appear and change. The path need not exist yet.
   * Returns the function that stops following it, after which its last values stay held.
   */
  addFile(path: string, content: FileContent = 'secret'): () => void {
    return this.files.follow(path, content);
  }

  /** For a token that has expired, so that a long-lived process does not collect them. */
  forget(value: string): void {
    if (this.added.delete(value)) this.allForms = null;
  }

  values(): readonly string[] {
    this.files.refresh();
    return [...new Set([...this.added, ...this.files.values().filter(canBeHeld)])];
  }

  /** Each value as it is, and as a URL, JSON, base64 or hex would carry it. */
  forms(): readonly string[] {
    this.files.refresh();
    return (this.allForms ??= [...new Set(this.values().flatMap(formsOf))]);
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

/** Shorter values would match ordinary words. */
function canBeHeld(value: string): boolean {
  return value.length >= SHORTEST && !KEY_MARK.includes(value);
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

/** A key of many lines is often printed line by line. Its armour, OpenSSH's fixed first line and any prose are no secret. */
function linesOf(value: string): string[] {
  const lines = value.split('\n').map((line) => line.trim());
  return lines.filter((line) => /^\S+$/.test(line) && !/^(?:-----|b3BlbnNzaC1rZXktdjE)/.test(line));
}

function occurrences(text: string, form: string): Span[] {
  const spans: Span[] = [];
  for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + 1)) {
    spans.push({ start, end: start + form.length, mark: SECRET_MARK });
  }
  return spans;
}
