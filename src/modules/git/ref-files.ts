import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../errors/errors.js';
import { entryAt, readPlainFile } from './plain-file.js';
import { isObjectId } from './ref-names.js';

/** Git holds a ref's lock for milliseconds. One this old was left by a killed process. */
const STALE_LOCK_MS = 3000;

/** A repository's refs, read and written in git's own file format, which spares a process for each. */
export class RefFiles {
  private loaded: { signature: string; text: string } | undefined;

  constructor(private readonly gitDir: string) {}

  /** The object that a full name points to, through symbolic refs. */
  read(name: string, depth = 0): string | null {
    const text = readPlainFile(join(this.gitDir, name))?.trim();
    if (text === undefined) return this.packed(name);
    if (isObjectId(text)) return text;
    const target = symbolicTarget(text);
    return target && depth < 5 ? this.read(target, depth + 1) : null;
  }

  /** The ref that a symbolic ref names. */
  target(name: string): string | null {
    return symbolicTarget(readPlainFile(join(this.gitDir, name)) ?? '');
  }

  /** Every direct ref in a namespace such as `refs/heads`. */
  list(namespace = 'refs'): Map<string, string> {
    return new Map([...parsePackedRefs(this.packedText(), namespace), ...this.loose(namespace)]);
  }

  /** The packed refs that are not among `given`, which is the content of a `packed-refs` file. */
  packedBeyond(given: string): [name: string, id: string][] {
    if (this.packedText() === given) return [];
    const known = new Map(parsePackedRefs(given));
    return parsePackedRefs(this.packedText()).filter(([name, id]) => known.get(name) !== id);
  }

  /** The direct refs that have a file of their own. */
  loose(namespace = 'refs'): Map<string, string> {
    const refs = new Map<string, string>();
    const walk = (name: string): void => {
      const path = join(this.gitDir, name);
      if (entryAt(path)?.isDirectory()) return readdirSync(path).forEach((entry) => walk(`${name}/${entry}`));
      const id = name.endsWith('.lock') ? '' : (readPlainFile(path)?.trim() ?? '');
      if (isObjectId(id)) refs.set(name, id);
    };
    walk(namespace);
    return refs;
  }

  /** `value` is an object id, or `ref: <name>`. Takes the same lock file as git does. */
  async write(name: string, value: string): Promise<void> {
    const path = join(this.gitDir, name);
    if (readPlainFile(path) === `${value}\n`) return;
    const lock = `${path}.lock`;
    for (let waited = 0; !this.tryLock(lock, value); waited += 20) {
      const age = Date.now() - (entryAt(lock)?.mtimeMs ?? Date.now());
      if (Math.max(age, waited) > STALE_LOCK_MS) rmSync(lock, { force: true });
      else await sleep(20);
    }
    try {
      renameSync(lock, path);
    } catch (error) {
      rmSync(lock, { force: true });
      throw error;
    }
  }

  /** Removes a loose ref, and answers whether a packed one remains, which only git can remove. */
  removeLoose(name: string): boolean {
    const path = join(this.gitDir, name);
    if (entryAt(path)?.isFile()) rmSync(path, { force: true });
    return this.packed(name) !== null;
  }

  private tryLock(lock: string, value: string): boolean {
    mkdirSync(dirname(lock), { recursive: true });
    try {
      writeFileSync(lock, `${value}\n`, { flag: 'wx' });
      return true;
    } catch (error) {
      if (hasCode(error, 'EEXIST', 'ENOENT')) return false;
      rmSync(lock, { force: true });
      throw error;
    }
  }

  /** Read again only after it has changed: with ten thousand branches it is most of a megabyte. */
  private packedText(): string {
    const path = join(this.gitDir, 'packed-refs');
    const stats = entryAt(path);
    const signature = `${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`;
    if (this.loaded?.signature !== signature) this.loaded = { signature, text: readPlainFile(path) ?? '' };
    return this.loaded.text;
  }

  private packed(name: string): string | null {
    const text = this.packedText();
    const end = text.indexOf(` ${name}\n`);
    const id = end < 0 ? '' : text.slice(text.lastIndexOf('\n', end) + 1, end);
    return isObjectId(id) ? id : null;
  }
}

/** The content of a `packed-refs` file. */
export function packedRefs(refs: Iterable<readonly [name: string, id: string]>): string {
  return [...refs].map(([name, id]) => `${id} ${name}\n`).join('');
}

export function parsePackedRefs(text: string, namespace = 'refs'): [name: string, id: string][] {
  return text.split('\n').flatMap((line): [string, string][] => {
    const [id = '', name] = line.split(' ');
    return name?.startsWith(`${namespace}/`) && isObjectId(id) ? [[name, id]] : [];
  });
}

export function symbolicTarget(text: string): string | null {
  const target = /^ref: *(refs\/\S+)/.exec(text)?.[1];
  return target && !target.includes('..') ? target : null;
}
