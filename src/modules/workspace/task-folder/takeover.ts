import { cpSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Injectable } from '@nestjs/common';
import { Git } from '../../git/git.js';
import { entryAt, namesIn, readPlainFile } from '../../git/plain-file.js';
import { RefFiles, symbolicTarget } from '../../git/ref-files.js';
import { isObjectId } from '../../git/ref-names.js';
import { MirrorStore } from '../../mirror/mirror-store.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { Copy, type CopyState, REPOSITORIES } from '../copy/copy.js';
import { CopyConfig } from '../copy/copy-config.js';
import { PrivateRepository } from '../copy/private-repository.js';
import { StagingRepositories } from '../staging/staging-repository.js';
import { branchOf, PoolLayout } from '../pool-layout.js';
import { LooseTree } from '../trees/loose-tree.js';
import { readFacts } from '../trees/tree-facts.js';
import { TaskFolder } from './task-folder.js';
import { newRecord } from './task-record.js';

/** A worktree that was cut straight from a mirror. */
interface Worktree {
  /** Relative to the task folder. */
  readonly path: string;
  /** Its folder in the mirror, with its HEAD and index. */
  readonly admin: string;
  readonly store: MirrorStore;
  readonly ref: string | null;
  readonly head: string;
}

const DEEPEST = 6;
const OWN_STATE = /^(HEAD|index|sharedindex\..*|logs|[A-Z_]+|rebase-(merge|apply)|sequencer)$/;

/** Gives each worktree that the Python runner left a private repository. No file of the tree is touched. */
@Injectable()
export class Takeover {
  constructor(
    private readonly git: Git,
    private readonly layout: PoolLayout,
    private readonly scratch: ScratchSpace,
    private readonly stagingRepositories: StagingRepositories,
    private readonly config: CopyConfig,
  ) {}

  isNeeded(publicId: string): boolean {
    return !!this.taskTree(publicId, this.worktrees(this.layout.taskFolder(publicId)));
  }

  /** Null when there is nothing to take over. `mirror` stands in for one that has moved. */
  async run(
    publicId: string,
    known: TaskFolder | null,
    mirror?: MirrorStore,
    directory?: string,
  ): Promise<TaskFolder | null> {
    const found = this.worktrees(this.layout.taskFolder(publicId), mirror);
    const main = this.taskTree(publicId, found, directory);
    if (!main) return null;

    const taskFolder = known?.taskCopy ? known : await this.recordFor(publicId, main, known);
    for (const tree of found) if (tree !== main) await this.convert(taskFolder, tree, 'neighbour');
    // Last, so that a takeover that is cut short is begun again.
    await this.convert(taskFolder, main, 'task');
    return taskFolder;
  }

  private taskTree(publicId: string, found: readonly Worktree[], directory?: string): Worktree | undefined {
    const ref = `refs/heads/${branchOf(publicId)}`;
    return (
      found.find((tree) => tree.ref === ref) ??
      found.find((tree) => tree.path === directory) ??
      found.find((tree) => tree.store.refs.read(ref))
    );
  }

  private async recordFor(
    publicId: string,
    { store, head }: Worktree,
    known: TaskFolder | null,
  ): Promise<TaskFolder> {
    const branch = branchOf(publicId);
    const config = await store.config();
    const [baseBranch = null, recorded] = ['controlplanebase', 'controlplanebasecommit'].map(
      (key) => config.get(`branch.${branch}.${key}`)?.[0],
    );
    const tip = store.refs.read(`refs/heads/${branch}`) ?? head;
    const base = (recorded && (await store.commitOf(recorded))) || store.refs.read('HEAD') || tip;
    const forkPoint = (await store.mergeBase(tip, base)) ?? tip;
    const mirror = this.layout.describe(store);
    const record = newRecord({
      repositoryKey: null,
      mirror,
      requestedBase: null,
      baseBranch,
      base,
      forkPoint,
      tip,
    });
    const taskFolder = new TaskFolder(this.layout, publicId, record, store);
    await taskFolder.moveBranch(tip, {
      lastUsedAt: entryAt(taskFolder.path)?.mtimeMs,
      savedRefs: known?.record.savedRefs ?? [],
    });
    return taskFolder;
  }

  private async convert(taskFolder: TaskFolder, tree: Worktree, kind: CopyState['kind']): Promise<void> {
    const { path, admin, store, ref, head } = tree;
    // Git was killed while it made this one, so no agent has been in it, and its missing files are no deletions.
    if (!existsSync(join(admin, 'index')) && existsSync(join(admin, 'locked'))) {
      mkdirSync(join(taskFolder.path, REPOSITORIES), { recursive: true });
      await this.scratch.discard(join(taskFolder.path, path));
      return rmSync(admin, { recursive: true, force: true });
    }
    const facts = await readFacts(store, kind === 'task' ? taskFolder.record.tip : head);
    for (const [link] of facts.gitlinks) {
      const inner = this.worktreeAt(taskFolder.path, `${path}/${link}`);
      if (inner) await this.convert(taskFolder, inner, 'submodule');
    }
    const copy = new Copy(
      taskFolder,
      { ...facts, kind, name: path, path, mirror: this.layout.describe(store), recyclable: false },
      store,
    );
    mkdirSync(copy.stateDir, { recursive: true });
    rmSync(`${copy.index}.lock`, { force: true });
    await this.stagingRepositories.with(store, {}, (staging) =>
      staging.run(['read-tree', facts.commit], { indexFile: copy.index }),
    );

    const draft = new PrivateRepository(
      realpathSync(LooseTree.empty(await this.scratch.path()).folder),
      copy.repository.givenTags,
    );
    draft.create(store, head, await this.config.of(null, facts.lfs));
    for (const name of namesIn(admin).filter((each) => OWN_STATE.test(each))) {
      cpSync(join(admin, name), join(draft.admin, name), { recursive: true, preserveTimestamps: true });
    }
    if (kind === 'task') draft.setRef(taskFolder.ref, taskFolder.record.tip);
    if (ref) draft.setRef(ref, head);
    mkdirSync(dirname(copy.repository.gitDir), { recursive: true });
    await this.scratch.discard(copy.repository.gitDir);
    renameSync(draft.gitDir, copy.repository.gitDir);
    taskFolder.register(copy);
    copy.repository.link(store, copy.path);
    // Git keeps the repositories of a worktree's submodules in there, and the copies go on borrowing from them.
    if (admin !== store.gitDir && !existsSync(join(admin, 'modules')))
      rmSync(admin, { recursive: true, force: true });
  }

  private worktrees(taskFolder: string, mirror?: MirrorStore, folder = '', depth = 0): Worktree[] {
    return namesIn(join(taskFolder, folder)).flatMap((name) => {
      const path = join(folder, name);
      if (name.startsWith('.') || !entryAt(join(taskFolder, path))?.isDirectory()) return [];
      if (entryAt(join(taskFolder, path, '.git'))) return this.worktreeAt(taskFolder, path, mirror) ?? [];
      return depth < DEEPEST ? this.worktrees(taskFolder, mirror, path, depth + 1) : [];
    });
  }

  private worktreeAt(taskFolder: string, path: string, mirror?: MirrorStore): Worktree | null {
    const named = /^gitdir: (.+)/.exec(readPlainFile(join(taskFolder, path, '.git')) ?? '')?.[1];
    if (!named || named.includes(`/${REPOSITORIES}/`)) return null;
    const moved = mirror ? [join(mirror.gitDir, 'worktrees', basename(named))] : [];
    const admin = [resolve(taskFolder, path, named), ...moved].find((folder) =>
      existsSync(join(folder, 'HEAD')),
    );
    if (!admin) return null;
    const gitDir = resolve(admin, readPlainFile(join(admin, 'commondir'))?.trim() ?? '.');
    const text = readPlainFile(join(admin, 'HEAD'))?.trim() ?? '';
    const ref = symbolicTarget(text);
    const head = ref ? new RefFiles(gitDir).read(ref) : text;
    if (!head || !isObjectId(head)) return null;
    return {
      path,
      admin,
      ref,
      head,
      store: new MirrorStore(this.git, gitDir, head.length === 40 ? 'sha1' : 'sha256'),
    };
  }
}
