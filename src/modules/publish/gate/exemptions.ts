import { fromRaw } from '../../git/raw-paths.js';
import { type Change, LINK_MODE, type Suspect } from './findings.js';
import type { History } from './history.js';
import type { Inspection } from './inspection.js';

export const ALLOW_FILE = '.agents/gate-allow';

/** Decides which suspects are no reason to hold. Each step asks git for more, so later ones seldom run. */
export class Exemptions {
  constructor(
    private readonly history: History,
    private readonly inspection: Inspection,
    private readonly sizeLimit: number,
  ) {}

  async unexcused(suspects: Suspect[]): Promise<Suspect[]> {
    let left = suspects;
    if (left.length > 0) left = await this.notAllowed(left);
    if (left.length > 0) left = await this.notInTheSameFile(left);
    if (left.length > 0) left = await this.notElsewhereInTheBase(left);
    return left;
  }

  /** The allow file is read from the base, so that a task cannot allow its own secret. */
  private async notAllowed(suspects: Suspect[]): Promise<Suspect[]> {
    const patterns = await this.history.baseFile(ALLOW_FILE);
    if (!patterns) return suspects;
    const { default: ignore } = await import('ignore');
    const allowed = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
    return suspects.filter(({ own, change }) => own || !change || !allowed.ignores(fromRaw(change.path)));
  }

  /** Excuses a file that was only moved or copied, and what the base's file of that name had too. */
  private async notInTheSameFile(suspects: Suspect[]): Promise<Suspect[]> {
    const changes = suspects.flatMap(({ change }) => change ?? []);
    if (changes.length === 0) return suspects;
    const paths = new Set(changes.map(({ path }) => path));
    const newObjects = new Set(changes.map(objectKey));
    const earlier: Change[] = [];
    for await (const entry of this.history.knownFiles()) {
      newObjects.delete(objectKey(entry));
      if (paths.has(entry.path)) earlier.push({ ...entry, commit: '' });
    }
    const oldPaths = new Set(earlier.map(({ path }) => path));
    const fresh = suspects.filter(
      ({ change, inName }) =>
        !change || (inName ? !oldPaths.has(change.path) : newObjects.has(objectKey(change))),
    );
    if (fresh.length === 0) return fresh;
    const old = new Set((await this.inspection.contents([], earlier, this.sizeLimit)).map(identity));
    return fresh.filter((suspect) => identity(suspect) === null || !old.has(identity(suspect)));
  }

  /** Excuses a secret that was moved from another file. */
  private async notElsewhereInTheBase(suspects: Suspect[]): Promise<Suspect[]> {
    const sought = [...new Set(suspects.flatMap(linesOf))];
    if (sought.length === 0) return suspects;
    const found = await this.history.occurringInKnown(sought);
    return suspects.filter(
      (suspect) => linesOf(suspect).length === 0 || !linesOf(suspect).every((line) => found.has(line)),
    );
  }
}

function objectKey({ mode, object }: Pick<Change, 'mode' | 'object'>): string {
  return mode === LINK_MODE ? `link ${object}` : object;
}

/** What makes two suspects the same fault; null when nothing does. */
function identity({ kind, secret, change }: Suspect): string | null {
  return kind === 'oversized' ? `oversized ${change?.path}` : secret ? `secret ${secret}` : null;
}

function linesOf({ secret = '' }: Suspect): string[] {
  return secret
    .split(/[\r\n\0]/)
    .map((line) => line.trim())
    .filter(Boolean);
}
