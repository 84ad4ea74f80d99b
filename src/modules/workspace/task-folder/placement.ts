import { existsSync, mkdirSync, realpathSync, renameSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { Git } from '../../git/git.js';
import { entryAt, namesIn, readPlainFile } from '../../git/plain-file.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { Copy, type CopyState, REPOSITORIES } from '../copy/copy.js';
import { CopyConfig } from '../copy/copy-config.js';
import { makeRealFolder } from '../copy/real-folders.js';
import { PoolLayout } from '../pool-layout.js';
import { Returns } from '../prepared/returns.js';
import type { TreeRequest } from '../trees/checkout.js';
import { LooseTree } from '../trees/loose-tree.js';
import { Spares } from '../trees/spares.js';
import { Hold } from '../workspace-errors.js';
import type { TaskFolder } from './task-folder.js';

/** Moves trees into task folders and out of them. It asks for no proof: that is its callers' job. */
@Injectable()
export class Placement {
  constructor(
    private readonly git: Git,
    private readonly layout: PoolLayout,
    private readonly scratch: ScratchSpace,
    private readonly spares: Spares,
    private readonly returns: Returns,
    private readonly config: CopyConfig,
  ) {}

  /** The tree comes last and by rename, so a killed process leaves a whole copy or none. */
  async place(
    taskFolder: TaskFolder,
    where: Pick<CopyState, 'kind' | 'name' | 'path' | 'ignore'>,
    request: TreeRequest,
  ): Promise<Copy> {
    const { mirror, commit } = request;
    const ignoreFile = this.git.globalIgnoreFile();
    ignoreFile.catch(() => undefined);
    const { loose, facts } = await this.spares.obtain(request);
    try {
      const { kind, name, path, ignore } = where;
      const copy = new Copy(
        taskFolder,
        { ...facts, kind, name, path, ignore, mirror: this.layout.describe(mirror), recyclable: true },
        mirror,
      );
      const { repository } = copy;
      const config = await this.config.of(mirror.forge, facts.lfs);
      makeRealFolder(join(taskFolder.path, REPOSITORIES));
      makeRoom(copy);
      for (const leftover of [copy.stateDir, repository.gitDir])
        if (entryAt(leftover)) await this.scratch.discard(leftover);

      mkdirSync(copy.stateDir, { recursive: true });
      renameSync(loose.index, copy.index);
      repository.create(mirror, kind === 'task' ? `ref: ${taskFolder.ref}` : commit, config);
      if (kind === 'task') repository.setRef(taskFolder.ref, commit);
      // The sandbox hides the operator's file, and the agent's git must agree with the daemon's.
      const ignored = existsSync(await ignoreFile) && readPlainFile(realpathSync(await ignoreFile));
      if (ignored) repository.setExcludes(ignored);
      repository.link(mirror, copy.path, loose.tree);
      copy.handOutIndex(loose.agentIndex);
      taskFolder.register(copy);
      renameSync(loose.tree, copy.path);
      return copy;
    } finally {
      this.scratch.drop(loose.folder);
    }
  }

  /** Takes one copy away, with those that lie inside it. */
  async takeOut(taskFolder: TaskFolder, copy: Copy): Promise<void> {
    const inside = taskFolder.copies.filter(({ path }) => path.startsWith(`${copy.path}/`));
    for (const each of [...inside.reverse(), copy]) {
      if (each.present) await this.recycle(each, each.path, each.state.commit);
      for (const folder of [each.stateDir, each.repository.gitDir]) await this.scratch.discard(folder);
      taskFolder.forget(each);
    }
  }

  /** The task folder goes in one step. Its trees then become spares, unless `recycle` is false. */
  async remove(taskFolder: TaskFolder, recycle: boolean): Promise<void> {
    const { spare, publicId, store } = taskFolder;
    await (spare ? this.returns.takeBack(spare, publicId, recycle) : this.dissolve(taskFolder, recycle));
    taskFolder.locate();
    for (const pin of ['base', 'forge']) await store.deleteRef(pinRef(taskFolder, pin));
  }

  private async dissolve(taskFolder: TaskFolder, recycle: boolean): Promise<void> {
    const present = taskFolder.copies.filter((copy) => copy.present).reverse();
    const taken = await this.scratch.take(taskFolder.path);
    for (const copy of recycle ? present : []) {
      const { kind, path, commit } = copy.state;
      await this.recycle(copy, join(taken, path), kind === 'task' ? taskFolder.record.base : commit);
    }
    await this.scratch.discard(taskFolder.stateDir);
    this.scratch.drop(taken);
  }

  private async recycle(copy: Copy, tree: string, commit: string): Promise<void> {
    if (!copy.state.recyclable) return this.scratch.discard(tree);
    const loose = LooseTree.empty(await this.scratch.path());
    renameSync(tree, loose.tree);
    renameSync(copy.index, loose.index);
    const { commit: from, gitlinks, lfs, ciphers, kept } = copy.state;
    this.spares.recycle(copy.store, { loose, facts: { commit: from, gitlinks, lfs, ciphers, kept } }, commit);
  }
}

/** Keeps in the mirror a commit that a private repository borrows. */
export function pinRef({ publicId }: TaskFolder, name: string): string {
  return `refs/borrowed/${publicId}-${name}`;
}

function makeRoom({ path, state }: Copy): void {
  makeRealFolder(dirname(path));
  const entry = entryAt(path);
  if (entry?.isDirectory() && namesIn(path).length === 0) rmdirSync(path);
  else if (entry) {
    const code = state.kind === 'task' ? 'copy_damaged' : (`${state.kind}_modified` as const);
    throw new Hold(code, `Other files lie where ${state.name} belongs in the task folder. Move them away.`);
  }
}
