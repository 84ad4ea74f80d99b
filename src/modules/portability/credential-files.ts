import { readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { secretsInSecretFile, secretsInSettings } from './file-secrets.js';

/** A `secret` file exists to hold a credential. In `settings`, only some values are credentials. */
export type FileContent = 'secret' | 'settings';

const LARGEST_FILE = 4 << 20;
const DEEPEST = 3;
const MOST_ENTRIES = 200;
/** A replaced token may still be valid, so it stays held. This bounds what a long-lived process collects. */
const MOST_REPLACED = 32;
const POLL_MS = 1000;

interface Followed {
  readonly content: FileContent;
  readonly depth: number;
  version: string;
}

/** Follows files and folders of credentials as they appear and change. */
export class CredentialFiles {
  private readonly followed = new Map<string, Followed>();
  /** For each file, oldest first. */
  private readonly valuesByPath = new Map<string, string[]>();
  private released: string[] = [];
  private checkedThisTurn = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onChange: () => void) {}

  /** Returns the function that stops following `path`. */
  follow(path: string, content: FileContent): () => void {
    if (this.followed.has(path)) return () => undefined;
    this.start(path, content, 0);
    // A token can come and go while nothing is redacted.
    this.timer ??= setInterval(() => this.refresh(), POLL_MS).unref();
    return () => this.release(path);
  }

  values(): string[] {
    return [...this.released, ...[...this.valuesByPath.values()].flat()];
  }

  /** Costs one `stat` for each file, once in a turn of the event loop. */
  refresh(): void {
    if (this.checkedThisTurn || this.followed.size === 0) return;
    this.checkedThisTurn = true;
    setImmediate(() => (this.checkedThisTurn = false));
    for (const [path, file] of this.followed) this.check(path, file);
  }

  private start(path: string, content: FileContent, depth: number): void {
    if (this.followed.has(path)) return;
    const file = { content, depth, version: '' };
    this.followed.set(path, file);
    this.check(path, file);
  }

  private release(root: string): void {
    for (const [path, file] of this.followed) {
      if (path !== root && !path.startsWith(`${root}/`)) continue;
      this.check(path, file);
      this.released = withLatest(this.released, this.valuesByPath.get(path) ?? []);
      this.followed.delete(path);
      this.valuesByPath.delete(path);
    }
    this.onChange();
  }

  private check(path: string, file: Followed): void {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      const version = stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
      if (!stats || version === file.version) return;
      // File times are coarse: a second write straight after this read could leave them as they are.
      file.version = Math.abs(Date.now() - stats.ctimeMs) < 20 ? '' : (version ?? '');
      this.read(path, file, stats);
    } catch {
      // What this user cannot read, the agent cannot either.
    }
  }

  private read(path: string, { content, depth }: Followed, stats: Stats): void {
    if (stats.isDirectory() && depth < DEEPEST) {
      // Kubernetes keeps each version of a volume under `..<time>`, and links the names to it.
      const names = readdirSync(path).filter((name) => !name.startsWith('..'));
      for (const name of names.slice(0, MOST_ENTRIES)) this.start(join(path, name), content, depth + 1);
    }
    if (!stats.isFile() || stats.size > LARGEST_FILE) return;
    const text = decode(readFileSync(path));
    const found = content === 'secret' ? secretsInSecretFile(text, basename(path)) : secretsInSettings(text);
    this.valuesByPath.set(path, withLatest(this.valuesByPath.get(path) ?? [], found));
    this.onChange();
  }
}

function withLatest(earlier: readonly string[], latest: readonly string[]): string[] {
  const current = new Set(latest);
  return [...earlier.filter((value) => !current.has(value)).slice(-MOST_REPLACED), ...current];
}

function decode(bytes: Buffer): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
}
