import { mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import type { SimpleGit } from 'simple-git';
import { messageOf } from '../../errors/errors.js';
import { GitError } from '../../git/git-error.js';
import { Git } from '../../git/git.js';
import { makeObject } from '../../git/loose-objects.js';
import { type CommitContent, CommitWriter, type StoredCommit } from '../commit-writer.js';
import type { MirrorStore } from '../mirror-store.js';
import { ScratchSpace } from '../scratch-space.js';

const ATTRIBUTE_FILES = ':(glob)**/.gitattributes';
const CONFLICTED = 1;

export interface MergedTree {
  /** It has conflict markers unless the merge is clean. */
  readonly tree: string;
  /** Null for a clean merge. A conflict between folders may name no file. */
  readonly conflicts: readonly string[] | null;
}

export interface HistoryOptions {
  /** A repository that borrows from the mirror, and is to get the new objects. Default: the mirror itself. */
  readonly into?: { readonly gitDir: string };
  readonly signal?: AbortSignal;
}

/** Reads history, merges and writes commits, with no checkout of the files. It moves no ref. */
export class HistoryRepository {
  private attributes = '';

  constructor(
    private readonly git: SimpleGit,
    private readonly writer: CommitWriter,
    private readonly place: { gitDir: string; workTree: string; emptyTree: string; signal?: AbortSignal },
  ) {}

  /** The commits that `head` has and none of `others` has, parents first. */
  commits(head: string, others: readonly string[]): Promise<StoredCommit[]> {
    return this.writer.read(this.place, ['--ignore-missing', head, ...others.map((id) => `^${id}`)]);
  }

  write(commit: CommitContent): Promise<string> {
    return this.writer.write(this.place, commit);
  }

  treeOf(commit: string): Promise<string> {
    return this.run('rev-parse', `${commit}^{tree}`);
  }

  /** What `git merge theirs` gives in a checkout of `ours`. */
  async merge(ours: string, theirs: string): Promise<MergedTree> {
    await this.checkOutAttributes(ours);
    const flags = ['--write-tree', '-z', '--name-only', '--allow-unrelated-histories'];
    // Only a conflict is followed by file names, an empty field and messages.
    const [tree = '', ...rest] = (await this.run('merge-tree', ...flags, ours, theirs)).split('\0');
    return { tree, conflicts: rest.some(Boolean) ? rest.slice(0, rest.indexOf('')) : null };
  }

  /** Applies to `onto` what `head` has changed since `origins`. What those had and `onto` lacks stays out. */
  async apply(onto: string, head: string, origins: readonly string[]): Promise<MergedTree> {
    const parents = [...new Set([onto, ...origins])].flatMap((id) => ['-p', id]);
    // As after `git merge -s ours` of the origins: they count as merged, and have left nothing.
    return this.merge(await this.run('commit-tree', `${onto}^{tree}`, ...parents, '-m', 'Origins'), head);
  }

  /** The merged tree, with each conflicting file as `ours` has it. */
  async preferring(ours: string, { tree, conflicts }: MergedTree): Promise<string> {
    if (!conflicts?.length) return tree;
    await this.run('read-tree', tree);
    await this.run('reset', '-q', '--no-refresh', ours, '--', ...conflicts.map(literal));
    return this.run('write-tree');
  }

  async changedFiles(from: string, to: string): Promise<string[]> {
    return (await this.run('diff-tree', '-r', '-z', '--name-only', from, to)).split('\0').filter(Boolean);
  }

  async run(...args: string[]): Promise<string> {
    try {
      return (await this.git.raw(args)).replace(/\n$/, '');
    } catch (error) {
      this.place.signal?.throwIfAborted();
      throw GitError.from(args[0] ?? '', 128, messageOf(error));
    }
  }

  /** Git takes merge drivers, such as `union` and `binary`, from the files of a working tree alone. */
  private async checkOutAttributes(commit: string): Promise<void> {
    const { workTree, gitDir, emptyTree } = this.place;
    const attributes = await this.run('diff-tree', '-r', emptyTree, commit, '--', ATTRIBUTE_FILES);
    if (attributes === this.attributes) return;
    for (const name of readdirSync(workTree)) rmSync(join(workTree, name), { recursive: true });
    rmSync(join(gitDir, 'index'), { force: true });
    if (attributes) await this.run('restore', `--source=${commit}`, '--', ATTRIBUTE_FILES);
    this.attributes = attributes;
  }
}

@Injectable()
export class HistoryRepositories {
  constructor(
    private readonly git: Git,
    private readonly scratch: ScratchSpace,
    private readonly writer: CommitWriter,
  ) {}

  /** The repository shares the mirror's objects and none of its settings. */
  with<Result>(
    store: MirrorStore,
    { into = store, signal }: HistoryOptions,
    work: (history: HistoryRepository) => Promise<Result>,
  ): Promise<Result> {
    return this.scratch.with(async (folder) => {
      const [gitDir, workTree] = [join(folder, 'git'), join(folder, 'tree')];
      store.lend(gitDir, { head: 'ref: refs/heads/unborn' });
      rmSync(join(gitDir, 'objects'), { recursive: true });
      symlinkSync(join(into.gitDir, 'objects'), join(gitDir, 'objects'));
      mkdirSync(workTree);
      const git = await this.git.simple(gitDir, { workTree, signal, answeringWith: CONFLICTED });
      const emptyTree = makeObject('tree', Buffer.alloc(0), store.objectFormat).id;
      return work(new HistoryRepository(git, this.writer, { gitDir, workTree, emptyTree, signal }));
    });
  }
}

export function literal(path: string): string {
  return `:(literal)${path}`;
}
