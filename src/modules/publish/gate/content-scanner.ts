import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Suspect } from './findings.js';
import type { Rule } from './secret-rules.js';

const WINDOW = 256 * 1024;
/** Longer than any secret, in UTF-16 too. */
const OVERLAP = 32 * 1024;
const MOST_MATCHES = 2000;
const BUSY_MS = 10;

export type Hit = Pick<Suspect, 'secret' | 'what' | 'line' | 'own'>;

/** Applies the rules to content of any size and encoding, in bounded memory, letting other work run in between. */
export class ContentScanner {
  private pausedAt = performance.now();

  constructor(private readonly rules: Rule) {}

  /** Each distinct secret once. */
  async scan(content: AsyncIterable<Buffer> | Iterable<Buffer>, path: string): Promise<Hit[]> {
    const hits = new Map<string, Hit>();
    let firstLine = 1;
    for await (const { bytes, last } of windows(content)) {
      for (const text of readings(bytes)) {
        for (const { index, secret, what, own } of this.rules(text, path)) {
          if (hits.has(secret)) continue;
          if (hits.size < MOST_MATCHES || own) {
            hits.set(detached(secret), {
              secret: detached(secret),
              what,
              own,
              line: firstLine + countLines(text, index),
            });
          } else hits.set('', { what: 'too many possible secrets to check', line: null });
        }
      }
      if (!last) firstLine += countLines(bytes.toString('latin1'), bytes.length - OVERLAP);
      await this.pauseIfBusy();
    }
    return [...hits.values()];
  }

  private async pauseIfBusy(): Promise<void> {
    if (performance.now() - this.pausedAt < BUSY_MS) return;
    await nextTurn();
    this.pausedAt = performance.now();
  }
}

async function* windows(
  content: AsyncIterable<Buffer> | Iterable<Buffer>,
): AsyncGenerator<{ bytes: Buffer; last: boolean }> {
  let held: Buffer[] = [];
  let size = 0;
  for await (const chunk of content) {
    held.push(chunk);
    size += chunk.length;
    if (size <= WINDOW) continue;
    let bytes = Buffer.concat(held);
    for (; bytes.length > WINDOW; bytes = bytes.subarray(WINDOW - OVERLAP))
      yield { bytes: bytes.subarray(0, WINDOW), last: false };
    [held, size] = [[bytes], bytes.length];
  }
  yield { bytes: Buffer.concat(held), last: true };
}

/** The bytes as they are and, where they hold wide characters, as UTF-16 of either order, recoded to UTF-8. */
function readings(bytes: Buffer): string[] {
  const plain = bytes.toString('latin1');
  if (!bytes.includes(0) || !/(?:[ -~]\0){6}/.test(plain)) return [plain];
  const even = bytes.subarray(0, bytes.length & ~1);
  const wide = [even, Buffer.from(even).swap16()].map((ordered) =>
    Buffer.from(ordered.toString('utf16le')).toString('latin1'),
  );
  return [plain, ...wide];
}

function countLines(content: string, end: number): number {
  let count = 0;
  for (let at = content.indexOf('\n'); at >= 0 && at < end; at = content.indexOf('\n', at + 1)) count++;
  return count;
}

/** A substring would keep its whole window in memory. */
function detached(text: string): string {
  return Buffer.from(text, 'latin1').toString('latin1');
}
