import { createHash } from 'node:crypto';
import { createReadStream, existsSync, mkdirSync, renameSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Injectable } from '@nestjs/common';
import { paced } from '../../concurrency/paced.js';
import { hasCode } from '../../errors/errors.js';
import { Git, type GitOptions } from '../../git/git.js';
import { LFS_FILTER } from '../../git/lfs.js';
import { type IndexEntry, IndexFile } from '../../git/index-file.js';
import { makeCommit, type NewCommit, writeLooseObject } from '../../git/loose-objects.js';
import { GitError } from '../../git/git-error.js';
import { filesUnder, replaceFile } from '../../git/plain-file.js';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';

const BRANCH = 'refs/heads/bench';

/** For reading an agent's objects: these files could misstate the history, and a FIFO could stall git. */
const UNTRUSTED = {
  config: [
    ['core.commitGraph', 'false'],
    ['core.multiPackIndex', 'false'],
    ['pack.useBitmaps', 'false'],
  ],
  timeoutSeconds: 1800,
} as const;

/**
 * A throw-away repository in which the daemon's git works on a copy. It reads the mirror's objects and has no
 * setting that an agent or an operator wrote. New objects stay here, unseen by other tasks, until they are moved.
 */
export class StagingRepository {
  readonly objectsDir: string;
  readonly lfsDir: string;

  constructor(
    readonly git: Git,
    readonly store: MirrorStore,
    readonly gitDir: string,
    readonly signal?: AbortSignal,
  ) {
    this.objectsDir = join(gitDir, 'objects');
    this.lfsDir = join(gitDir, 'lfs/objects');
  }

  options(more: GitOptions = {}): GitOptions {
    return { gitDir: this.gitDir, signal: this.signal, ...more };
  }

  /** Options that let a command read an agent's objects too. Not for commands that write objects. */
  reading(objectsDir: string, more: GitOptions = {}): GitOptions {
    return this.options({ ...UNTRUSTED, alternates: [objectsDir], ...more });
  }

  run(args: readonly string[], options?: GitOptions): Promise<string> {
    return this.git.run(args, this.options(options));
  }

  bytes(args: readonly string[], options?: GitOptions): Promise<Buffer> {
    return this.git.bytes(args, this.options(options));
  }

  isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return this.store.isAncestor(ancestor, commit, this.options());
  }

  mergeBase(one: string, other: string): Promise<string | null> {
    return this.store.mergeBase(one, other, this.options());
  }

  /** Safe while other commands run here. */
  setHead(commit: string): void {
    replaceFile(join(this.gitDir, BRANCH), `${commit}\n`);
  }

  commit(commit: NewCommit): string {
    return writeLooseObject(this.objectsDir, makeCommit(commit, this.store.objectFormat));
  }

  /** Runs a command on an index of a few entries, so that git applies line endings and filters to just those files. */
  async onFewFiles(
    workTree: string,
    entries: readonly IndexEntry[],
    args: readonly string[],
    input?: Buffer,
  ): Promise<{ index: IndexFile; stderr: string }> {
    const indexFile = join(this.gitDir, 'few');
    IndexFile.of(entries, this.store.objectFormat).write(indexFile);
    const { exitCode, stderr } = await this.git.attempt(args, this.options({ workTree, indexFile, input }));
    if (exitCode !== 0) throw GitError.from(args[0] ?? '', exitCode, stderr);
    return { index: IndexFile.read(indexFile, this.store.objectFormat), stderr };
  }

  /** Copies what `tips` reach beyond `known` from another object folder. Every object is hashed anew on the way. */
  async adopt(objectsDir: string, tips: readonly string[], known: readonly string[]): Promise<void> {
    const input = `${[...tips, ...known.map((id) => `^${id}`)].join('\n')}\n`;
    const args = ['pack-objects', '--revs', '--stdout', '--quiet', '--window=0', '--compression=1'];
    await this.run(['unpack-objects', '-q'], {
      input: this.git.stream(args, this.reading(objectsDir, { input })),
    });
    await this.run(['rev-list', '--objects', '--quiet', '--stdin'], { input });
  }

  /** Copies those LFS objects of another repository whose content is what their name says. */
  async adoptLfs(lfsDir: string, only?: readonly string[]): Promise<void> {
    for (const path of filesUnder(lfsDir).filter((each) => !only || only.includes(basename(each)))) {
      if ([this.lfsDir, this.store.lfsDir].some((folder) => existsSync(join(folder, path)))) continue;
      const hash = createHash('sha256');
      await pipeline(createReadStream(join(lfsDir, path)), hash);
      if (hash.digest('hex') !== basename(path)) continue;
      mkdirSync(dirname(join(this.lfsDir, path)), { recursive: true });
      await copyFile(join(lfsDir, path), join(this.lfsDir, path));
    }
  }

  /** Gives the new objects to another repository. They stay readable here if that is the mirror. */
  async moveTo(gitDir: string): Promise<void> {
    const objects = filesUnder(this.objectsDir).filter((path) => !path.startsWith('info/'));
    const paths = [
      ...filesUnder(this.lfsDir).map((path) => `lfs/objects/${path}`),
      // A pack counts once its index is there.
      ...objects
        .sort((a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx')))
        .map((path) => `objects/${path}`),
    ];
    for await (const path of paced(paths))
      if (!existsSync(join(gitDir, path))) await move(join(this.gitDir, path), join(gitDir, path));
  }
}

@Injectable()
export class StagingRepositories {
  constructor(
    private readonly git: Git,
    private readonly scratch: ScratchSpace,
  ) {
    git.keepShellsWarm();
  }

  /** `alternates` are further object folders of the daemon's own. */
  with<Result>(
    store: MirrorStore,
    { signal, alternates = [] }: { signal?: AbortSignal; alternates?: readonly string[] },
    work: (staging: StagingRepository) => Promise<Result>,
  ): Promise<Result> {
    return this.scratch.with((gitDir) => {
      store.lend(gitDir, {
        head: `ref: ${BRANCH}`,
        alternates: [store.objectsDir, ...alternates],
        config: [...LFS_FILTER, ['checkout.workers', '0']],
      });
      return work(new StagingRepository(this.git, store, gitDir, signal));
    });
  }
}

async function move(from: string, to: string): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  try {
    renameSync(from, to);
  } catch (error) {
    if (!hasCode(error, 'EXDEV')) throw error;
    const draft = join(dirname(to), `tmp_obj_${crypto.randomUUID()}`);
    await copyFile(from, draft);
    renameSync(draft, to);
  }
}
