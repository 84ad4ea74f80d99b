import { findAssignedSecrets } from './assignments.js';
import { findThroughColours } from './colours.js';
import { findWholePath, HostPaths } from './host-paths.js';
import { findPrivateKeys } from './private-keys.js';
import { RedactingStream } from './redacting-stream.js';
import { isHarmless, isPasswordName, isSecretName } from './secret-names.js';
import type { Secrets } from './secrets.js';
import { mergeSpans, replaceSpans, SECRET_MARK, type Span } from './spans.js';
import { findTokens } from './token-patterns.js';

/** How far past a cut the text is still read, so that a secret across the cut is seen whole. */
const LOOKAHEAD = 65_536;
const MOST_PASSES = 4;
const DEEPEST = 64;

/** Replaces secrets and host paths, and leaves all else as it is. What it returns holds nothing that it would replace. */
export class Redactor {
  private readonly paths = new HostPaths();

  constructor(
    private readonly secrets: Secrets,
    roots: readonly string[] = [],
  ) {
    this.addRoots(roots);
  }

  /** Folders of this host that may lie outside the usual roots, such as the pool and the mirrors. */
  addRoots(roots: readonly string[]): void {
    for (const root of roots) this.paths.add(root);
  }

  /** Redacts first and cuts afterwards. The result, with its note of the cut, has at most `maxLength` characters. */
  text(text: string, maxLength = Infinity): string {
    const read = Math.min(text.length, maxLength * 2 + LOOKAHEAD);
    const redacted = this.redact(text.slice(0, read + LOOKAHEAD), read);
    const unread = text.length - read;
    return unread === 0 && redacted.length <= maxLength ? redacted : this.cut(redacted, maxLength, unread);
  }

  /** A copy of JSON data with its keys and strings redacted, and with whatever stands under a secret's name. */
  value<Value>(value: Value): Value {
    return this.redactValue(value, null, 0) as Value;
  }

  /** For text that arrives in pieces. */
  stream(): RedactingStream {
    return new RedactingStream(this);
  }

  private find(text: string): Span[] {
    const spans = [...this.findPlain(text), ...findThroughColours(text, (plain) => this.findPlain(plain))];
    return mergeSpans(spans.some(({ start }) => start === 0) ? spans : spans.concat(findWholePath(text)));
  }

  private findPlain(text: string): Span[] {
    return [
      ...this.secrets.find(text),
      ...findPrivateKeys(text),
      ...findTokens(text),
      ...findAssignedSecrets(text),
      ...this.paths.find(text),
    ];
  }

  /** A mark can make a new match of the text beside it, so this repeats until nothing is found. */
  private redact(original: string, limit: number): string {
    let text = original.replaceAll('\0', '\uFFFD');
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      const spans = this.find(text);
      const end = pass === 0 ? limit : text.length;
      if (spans.length === 0 && end >= text.length) return text;
      text = replaceSpans(text, spans, end);
    }
    return SECRET_MARK;
  }

  private cut(redacted: string, maxLength: number, unread: number): string {
    const noteOf = (kept: number): string => `… [truncated ${redacted.length - kept + unread} chars]`;
    const fullNote = maxLength >= 4 * noteOf(0).length;
    let kept = Math.min(redacted.length, maxLength - (fullNote ? noteOf(0).length : 1));
    for (let pass = 0; pass < MOST_PASSES && kept > 0; pass++) {
      if (/[\uD800-\uDBFF]/.test(redacted.charAt(kept - 1))) kept--;
      const result = redacted.slice(0, kept) + (fullNote ? noteOf(kept) : '…');
      // Half a mark or half a word can read as a secret.
      const [found] = this.find(result);
      if (!found) return result;
      kept = Math.min(kept - 1, found.start);
    }
    return '…'.slice(0, maxLength);
  }

  private redactValue(value: unknown, secretName: string | null, depth: number): unknown {
    if (typeof value === 'string') return secretName && !isHarmless(value) ? SECRET_MARK : this.text(value);
    if (typeof value === 'number') return secretName && isPasswordName(secretName) ? SECRET_MARK : value;
    if (value === null || typeof value !== 'object' || value instanceof Date) return value;
    if (depth === DEEPEST) return '<nested too deeply>';
    if (Array.isArray(value)) return value.map((item) => this.redactValue(item, secretName, depth + 1));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => {
        const safeKey = this.text(key);
        const name = [key, safeKey].find(isSecretName) ?? secretName;
        return [safeKey, this.redactValue(item, name, depth + 1)];
      }),
    );
  }
}
