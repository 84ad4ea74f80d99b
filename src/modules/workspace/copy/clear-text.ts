import type { DiffEntry } from '../../git/raw-diff.js';
import type { StagingRepository } from '../staging/staging-repository.js';

/** How much of each file is compared. */
export const COMPARED_BYTES = 1024 * 1024;
/** A shorter line, such as `apiVersion: v1`, may be in two files by chance. */
const TELLING_LINE = 20;
/** So may a whole text of fewer letters. */
const TELLING_TEXT = 8;

/**
 * The entries that add a long line of one of the secret texts, or half of its words in their order, as an edited or
 * reformatted copy does. A line that `base` has in clear is no secret.
 */
export async function repeating(
  staging: StagingRepository,
  base: string,
  entries: readonly DiffEntry[],
  secrets: readonly string[],
): Promise<DiffEntry[]> {
  const texts = secrets.map(linesOf);
  const found: DiffEntry[] = [];
  for (const entry of entries) {
    const old = linesOf(entry.oldMode.startsWith('100') ? await startOf(staging, entry.oldId) : '');
    const added = without(linesOf(await startOf(staging, entry.id)), old);
    const phrases = new Set([...added].flatMap((line) => [...wordsOf(line), ...phrasesOf(line)]));
    const isRepeated = (lines: ReadonlySet<string>): boolean => {
      const own = [...new Set([...lines].flatMap(phrasesOf))];
      const shared = own.filter((phrase) => phrases.has(phrase)).join('').length;
      return (
        shared >= Math.max(TELLING_TEXT, own.join('').length / 2) ||
        [...lines].some((line) => line.length >= TELLING_LINE && added.has(line))
      );
    };
    const suspects = texts.filter(isRepeated);
    const same = suspects.flatMap((lines) => [...lines].filter((line) => added.has(line)));
    const known = await inClearAt(staging, base, same);
    if (suspects.some((lines) => isRepeated(without(lines, known)))) found.push(entry);
  }
  return found;
}

/** The first `COMPARED_BYTES` of a blob. Each character is one byte. */
export async function startOf(staging: StagingRepository, id: string): Promise<string> {
  let text = '';
  for await (const chunk of staging.git.stream(['cat-file', 'blob', id], staging.options()))
    if ((text += chunk.toString('latin1')).length >= COMPARED_BYTES) break;
  return text.slice(0, COMPARED_BYTES);
}

/** Those of the lines that a file of the commit has. */
async function inClearAt(staging: StagingRepository, commit: string, lines: string[]): Promise<Set<string>> {
  if (lines.length === 0) return new Set();
  const { stdout } = await staging.git.attempt(
    ['grep', '-I', '-h', '-F', '-f', '-', commit, '--'],
    staging.options({ input: Buffer.from(lines.join('\n'), 'latin1') }),
  );
  return linesOf(stdout.toString('latin1'));
}

function linesOf(text: string): Set<string> {
  return new Set(text.match(/[^\0\t\n\r ]([^\0\n\r]*[^\0\t\n\r ])?/g));
}

function wordsOf(line: string): string[] {
  return line.match(/[a-z\d\x80-\xff]+/gi) ?? [];
}

/** Each two words that follow one another, or the line's only word. */
function phrasesOf(line: string): string[] {
  const words = wordsOf(line);
  return words.length === 1 ? words : words.slice(1).map((word, at) => `${words[at]} ${word}`);
}

function without(lines: ReadonlySet<string>, others: ReadonlySet<string>): Set<string> {
  return new Set([...lines].filter((line) => !others.has(line)));
}
