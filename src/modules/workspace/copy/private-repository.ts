import { existsSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { GitConfig } from '../../git/git-environment.js';
import { entryAt, filesUnder, namesIn, readPlainFile, replaceFile } from '../../git/plain-file.js';
import { packedRefs, parsePackedRefs, RefFiles, symbolicTarget } from '../../git/ref-files.js';
import { isObjectId } from '../../git/ref-names.js';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import { packedTags } from '../../mirror/tags.js';
import { isRealFolder, makeRealFolder } from './real-folders.js';

const WORKTREE = 'worktrees/copy';
const ORIGIN = 'refs/remotes/origin';

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

export interface Head {
  /** The full name; null when HEAD is detached. */
  readonly ref: string | null;
  readonly commit: string | null;
}

/**
 * The repository of which one copy is a worktree. The agent may write anything here, so the daemon never
 * runs git in it: it reads and writes the few files that it needs, and takes what it reads for data.
 */
export class PrivateRepository {
  /** The folder of the copy's HEAD and index. */
  readonly admin: string;
  readonly objectsDir: string;
  readonly lfsDir: string;
  readonly index: string;
  readonly refs: RefFiles;

  /** `givenTags` is the daemon's file of the tags that came from the forge, which are not the agent's work. */
  constructor(
    readonly gitDir: string,
    readonly givenTags: string,
  ) {
    this.admin = join(gitDir, WORKTREE);
    this.objectsDir = join(gitDir, 'objects');
    this.lfsDir = join(gitDir, 'lfs/objects');
    this.index = join(this.admin, 'index');
    this.refs = new RefFiles(gitDir);
  }

  /** Those in which the daemon writes, parents first. */
  get folders(): string[] {
    const names = [
      '.',
      'worktrees',
      WORKTREE,
      'objects',
      'objects/info',
      'refs',
      'refs/heads',
      'refs/heads/task',
    ];
    return names.map((name) => join(this.gitDir, name));
  }

  /** Whether it is all there, with no link that would lead the daemon elsewhere. */
  get intact(): boolean {
    return (
      [this.admin, this.objectsDir, join(this.gitDir, 'refs')].every(isRealFolder) &&
      existsSync(join(this.admin, 'HEAD'))
    );
  }

  /** `head` is an object id, or `ref: <name>`. Whatever is here already stays. */
  create(store: MirrorStore, head: string, config: GitConfig): void {
    for (const folder of [this.admin, this.objectsDir]) makeRealFolder(folder);
    store.lend(this.gitDir, { head: 'ref: refs/heads/unborn', config, bare: false });
    this.write(`${WORKTREE}/commondir`, '../..');
    // A script that points GIT_DIR at this folder, as transcrypt does, expects a clone's index in it.
    if (!entryAt(join(this.gitDir, 'index'))) symlinkSync(`${WORKTREE}/index`, join(this.gitDir, 'index'));
    this.setHead(head);
    this.giveTags(store);
  }

  /** Ties the repository to its mirror and its tree, wherever they now lie. */
  link(store: MirrorStore, tree: string, treeNow = tree): void {
    this.borrowFrom(store);
    this.write(`${WORKTREE}/gitdir`, join(tree, '.git'));
    const pointer = join(treeNow, '.git');
    if (!entryAt(pointer)?.isDirectory() && readPlainFile(pointer) !== `gitdir: ${this.admin}\n`)
      replaceFile(pointer, `gitdir: ${this.admin}\n`);
  }

  borrowFrom(store: MirrorStore): void {
    this.write('objects/info/alternates', store.objectsDir);
  }

  head(): Head {
    const text = readPlainFile(join(this.admin, 'HEAD'))?.trim() ?? '';
    const ref = symbolicTarget(text);
    return { ref, commit: ref ? this.refs.read(ref) : isObjectId(text) ? text : null };
  }

  setHead(value: string): void {
    this.write(`${WORKTREE}/HEAD`, value);
  }

  setRef(name: string, commit: string): void {
    this.write(name, commit);
  }

  /** Brings the forge's tags up to date, and keeps the refs that the agent has packed among them. */
  giveTags(store: MirrorStore): void {
    const [tags, given] = [packedTags(store), readPlainFile(this.givenTags) ?? ''];
    if (tags === given && (!tags || entryAt(join(this.gitDir, 'packed-refs')))) return;
    const own = this.refs.packedBeyond(given);
    const all = own.length > 0 ? packedRefs(new Map([...parsePackedRefs(tags), ...own])) : tags;
    replaceFile(join(this.gitDir, 'packed-refs'), all);
    replaceFile(this.givenTags, tags);
  }

  /** What a fetch would leave of the base. */
  setOrigin(branch: string | null, commit: string): void {
    const ref = `${ORIGIN}/${branch ?? 'HEAD'}`;
    this.write(ref, commit);
    if (branch) this.write(`${ORIGIN}/HEAD`, `ref: ${ref}`);
  }

  /** The patterns of `info/exclude`. */
  excludes(): string {
    return this.read('info/exclude');
  }

  setExcludes(patterns: string): void {
    this.write('info/exclude', patterns);
  }

  /** Whether its settings may name a further file of patterns to ignore. */
  namesIgnoreFile(): boolean {
    return /excludesfile|\[include/i.test(this.settings());
  }

  /** Whether a filter besides LFS has been set up in it, as unlocking a repository does. */
  definesFilter(): boolean {
    return /^\s*\[filter "(?!lfs")/im.test(this.settings());
  }

  /** Whether its settings may change how any file is stored, beyond what `.gitattributes` says. */
  convertsFiles(): boolean {
    const converting =
      /autocrlf|\beol\b|attributesfile|(filemode|symlinks)\s*=\s*(false|no|off|0)|\[include/i;
    return converting.test(this.settings()) || /^\s*[^\s#]/m.test(this.read('info/attributes'));
  }

  /** Copies the objects of a folder of the daemon's. */
  receive(objectsDir: string): void {
    for (const name of filesUnder(objectsDir)) {
      const path = join(this.objectsDir, name);
      makeRealFolder(dirname(path));
      if (!entryAt(path)) replaceFile(path, readFileSync(join(objectsDir, name)));
    }
  }

  /** Moves an index file in. */
  installIndex(file: string): void {
    makeRealFolder(this.admin);
    renameSync(file, this.index);
  }

  /** The operation that was begun and not finished, if there is one. */
  unfinished(): string | null {
    return Object.entries(OPERATIONS).find(([name]) => entryAt(join(this.admin, name)))?.[1] ?? null;
  }

  /** Whether git has stopped on a conflict here at some time. */
  metConflict(): boolean {
    return (
      namesIn(join(this.gitDir, 'rr-cache')).length > 0 ||
      !!entryAt(join(this.admin, 'AUTO_MERGE')) ||
      /\t(commit \((merge|cherry-pick)\)|rebase \(continue\))/.test(this.read(`${WORKTREE}/logs/HEAD`))
    );
  }

  /** Everything that keeps a commit alive here, as a name for each object: refs, stashes, and HEADs past and present. */
  tips(): Map<string, string> {
    const column = (file: string, pattern: RegExp): string[] =>
      [...this.read(file).matchAll(pattern)].map(([, id = '']) => id);
    const heads = namesIn(join(this.gitDir, 'worktrees')).flatMap((name) => [
      ...column(`worktrees/${name}/logs/HEAD`, /^(\w+) .*\tcheckout: moving from [\da-f]{40,64} /gm),
      this.read(`worktrees/${name}/HEAD`).trim(),
    ]);
    const refs = new Map([
      ...this.refs.packedBeyond(readPlainFile(this.givenTags) ?? ''),
      ...this.refs.loose(),
    ]);
    const tips: (readonly [string, string])[] = [
      ...heads.map((id) => [id, 'detached'] as const),
      ...column('logs/refs/stash', /^\w+ (\w+) /gm).map((id) => [id, 'stash'] as const),
      ...[...refs].map(([name, id]) => [id, name.replace(/^refs\/(heads\/)?/, '')] as const),
    ];
    return new Map(tips.filter(([id]) => isObjectId(id)));
  }

  /** The lock files that git has left. */
  locks(): string[] {
    const inFolder = (folder: string, names: string[]): string[] =>
      names.filter((name) => name.endsWith('.lock')).map((name) => join(folder, name));
    const refs = join(this.gitDir, 'refs');
    return [
      ...[this.gitDir, this.admin].flatMap((folder) => inFolder(folder, namesIn(folder))),
      ...inFolder(refs, filesUnder(refs)),
    ];
  }

  private settings(): string {
    return this.read('config') + this.read(`${WORKTREE}/config.worktree`);
  }

  private read(name: string): string {
    return readPlainFile(join(this.gitDir, name)) ?? '';
  }

  private write(name: string, line: string): void {
    const path = join(this.gitDir, name);
    if (readPlainFile(path) === `${line}\n`) return;
    makeRealFolder(dirname(path));
    if (entryAt(path)?.isDirectory() && filesUnder(path).length === 0) rmSync(path, { recursive: true });
    replaceFile(path, `${line}\n`);
  }
}
