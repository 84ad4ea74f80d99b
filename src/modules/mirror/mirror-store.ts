import { join, resolve } from 'node:path';
import { RunFailure } from '../errors/failure-table.js';
import { type BareRepository, writeBareRepository } from '../git/bare-repository.js';
import type { Git, GitOptions } from '../git/git.js';
import { entryAt, readPlainFile } from '../git/plain-file.js';
import { RefFiles } from '../git/ref-files.js';
import { isObjectId } from '../git/ref-names.js';

type ConfigValues = ReadonlyMap<string, readonly string[]>;

/** A mirror's objects, refs and configuration: all that can be done without its forge. */
export class MirrorStore {
  readonly refs: RefFiles;
  readonly objectsDir: string;
  /** Each run reads the runner file, and mostly at the commit of the run before. */
  private lastRead: { name: string; content: Buffer } | undefined;
  private loaded: { signature: string; values: Promise<ConfigValues> } | undefined;

  constructor(
    protected readonly git: Git,
    readonly gitDir: string,
    readonly objectFormat: string,
  ) {
    this.refs = new RefFiles(gitDir);
    this.objectsDir = join(gitDir, 'objects');
  }

  run(args: readonly string[], options: GitOptions = {}): Promise<string> {
    return this.git.run(args, { gitDir: this.gitDir, ...options });
  }

  bytes(args: readonly string[]): Promise<Buffer> {
    return this.git.bytes(args, { gitDir: this.gitDir });
  }

  /** Through simple-git, for a question outside a run's hot path. */
  async ask(...args: string[]): Promise<string> {
    return (await this.git.simple(this.gitDir)).raw(args);
  }

  /** The commit that a revision names, if the mirror has it. */
  async commitOf(revision: string): Promise<string | null> {
    const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`];
    const { exitCode, stdout } = await this.git.attempt(args, { gitDir: this.gitDir });
    return exitCode === 0 ? stdout.toString().trim() : null;
  }

  async isAncestor(ancestor: string, commit: string, options: GitOptions = {}): Promise<boolean> {
    const args = ['merge-base', '--is-ancestor', ancestor, commit];
    return ancestor === commit || this.git.test(args, { gitDir: this.gitDir, ...options });
  }

  async mergeBase(one: string, other: string, options: GitOptions = {}): Promise<string | null> {
    if (one === other) return one;
    const { stdout } = await this.git.attempt(['merge-base', one, other], {
      gitDir: this.gitDir,
      ...options,
    });
    return stdout.toString().trim() || null;
  }

  /** The commits on the way from `ancestor` to `tip`. */
  async descendants(ancestor: string, tip: string): Promise<{ id: string; parents: string[] }[]> {
    if (ancestor === tip) return [];
    const history = await this.git.simple(this.gitDir);
    const { all } = await history.log({
      from: ancestor,
      to: tip,
      symmetric: false,
      format: { id: '%H', parents: '%P' },
      '--ancestry-path': null,
    });
    return all.map(({ id, parents }) => ({ id, parents: parents.split(' ') }));
  }

  /** A file's content at a commit; null when there is no such file. Links inside the tree are followed. */
  async readFile(commit: string, path: string, maxBytes = 1024 * 1024): Promise<Buffer | null> {
    const name = `${commit}:${path}`;
    if (this.lastRead?.name === name && this.lastRead.content.length <= maxBytes)
      return this.lastRead.content;
    const options = { gitDir: this.gitDir, input: `${name}\n` };
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of this.git.stream(['cat-file', '--batch', '--follow-symlinks'], options)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes + 100) throw new RunFailure('file_too_large', `${path} is over ${maxBytes} bytes.`);
    }
    const output = Buffer.concat(chunks);
    const start = output.indexOf('\n') + 1;
    if (!/^\w+ blob \d+\n$/.test(output.toString('latin1', 0, start))) return null;
    const content = output.subarray(start, -1);
    if (isObjectId(commit)) this.lastRead = { name, content };
    return content;
  }

  async deleteRef(name: string): Promise<void> {
    if (this.refs.removeLoose(name)) await this.run(['update-ref', '-d', name]);
  }

  /** Makes `gitDir` a repository that reads this one's objects and shares nothing else with it. */
  lend(gitDir: string, repository: Omit<BareRepository, 'objectFormat' | 'shallow'>): void {
    const { objectFormat, shallow } = this;
    writeBareRepository(gitDir, { objectFormat, shallow, alternates: [this.objectsDir], ...repository });
  }

  get shallow(): string | null {
    return readPlainFile(join(this.gitDir, 'shallow'));
  }

  /** What a borrower must be able to read: the objects, those that the mirror itself borrows, and LFS content. */
  get objectFolders(): string[] {
    const folders = new Set([this.objectsDir]);
    for (const folder of folders)
      for (const line of readPlainFile(join(folder, 'info/alternates'))?.match(/^[^#\n].*/gm) ?? [])
        folders.add(resolve(folder, line));
    return [...folders, ...(entryAt(this.lfsDir) ? [this.lfsDir] : [])];
  }

  get lfsDir(): string {
    return join(this.gitDir, 'lfs/objects');
  }

  /** The mirror's own settings, read again only after the file has changed. */
  config(): Promise<ConfigValues> {
    const stats = entryAt(join(this.gitDir, 'config'));
    const signature = `${stats?.ino}:${stats?.ctimeMs}`;
    if (this.loaded?.signature !== signature) {
      this.loaded = { signature, values: readConfig(this.git, this.gitDir) };
      this.loaded.values.catch(() => (this.loaded = undefined));
    }
    return this.loaded.values;
  }
}

export async function readConfig(git: Git, gitDir: string): Promise<ConfigValues> {
  return parseConfig(
    await git.run(['config', '--includes', '--file', join(gitDir, 'config'), '--list', '-z']),
  );
}

/** Reads the output of `git config --list -z`. */
export function parseConfig(listing: string): ConfigValues {
  const values = new Map<string, string[]>();
  for (const entry of listing.split('\0').filter(Boolean)) {
    const [key = '', ...value] = entry.split('\n');
    values.set(key, [...(values.get(key) ?? []), value.join('\n')]);
  }
  return values;
}
