import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { copyIndex, entryAt, namesIn, readPlainFile } from '../../git/plain-file.js';
import type { Mirror } from '../../mirror/mirror.js';
import { worksInside } from '../../process/linux/process-table.js';
import { Copy, REPOSITORIES } from '../copy/copy.js';
import { CopyConfig } from '../copy/copy-config.js';
import type { PrivateRepository } from '../copy/private-repository.js';
import { StagingRepositories } from '../staging/staging-repository.js';
import { PoolLayout } from '../pool-layout.js';
import { readFacts } from '../trees/tree-facts.js';
import { Hold, WorkspaceError } from '../workspace-errors.js';
import type { TaskFolder } from './task-folder.js';
import { busy } from './task-locks.js';
import { TreeRestorer } from './tree-restorer.js';
import { WorkSaver } from './work-saver.js';

/** Makes the task folder of an earlier attempt fit for the next, whatever state a crash or an agent left it in. */
@Injectable()
export class Reuse {
  constructor(
    private readonly layout: PoolLayout,
    private readonly stagingRepositories: StagingRepositories,
    private readonly restorer: TreeRestorer,
    private readonly saver: WorkSaver,
    private readonly config: CopyConfig,
  ) {}

  async mend(taskFolder: TaskFolder, mirror: Mirror, directory: string): Promise<void> {
    taskFolder.regainAccess();
    if (
      !entryAt(join(taskFolder.path, REPOSITORIES)) &&
      !taskFolder.taskCopy &&
      namesIn(taskFolder.path).length > 0
    ) {
      throw new WorkspaceError(
        'workspace_foreign',
        `The pool has a folder ${taskFolder.publicId} that is not a task folder. Move it away.`,
      );
    }
    const copy = await this.taskCopy(taskFolder, mirror, directory);
    clearLocks(taskFolder);
    if (copy?.present) {
      await this.mendRepository(taskFolder, copy, mirror);
      await this.restorer.apply(taskFolder);
    } else await this.restorer.abandon(taskFolder);

    const withheld = await this.saver.saveCommits(taskFolder);
    if (copy && !copy.present && withheld.length > 0) {
      throw new Hold(
        'copy_damaged',
        `The copy is gone, and commits in its repository may not be saved. Run "cpa workspace remove --force ${taskFolder.publicId}" to give them up.`,
      );
    }
  }

  /** The daemon's index is made anew if it is lost, or if the mirror has been replaced and lacks its commit. */
  private async taskCopy(
    taskFolder: TaskFolder,
    mirror: Mirror,
    directory: string,
  ): Promise<Copy | undefined> {
    const known = taskFolder.taskCopy;
    const isOurs = readPlainFile(join(taskFolder.path, directory, '.git'))?.includes(`/${REPOSITORIES}/`);
    if (
      known
        ? !known.present || (entryAt(known.index)?.size && (await mirror.commitOf(known.state.commit)))
        : !isOurs
    )
      return known;
    const path = known?.state.path ?? directory;
    const facts = await readFacts(mirror, taskFolder.record.tip);
    const copy = new Copy(
      taskFolder,
      { ...facts, kind: 'task', name: path, path, mirror: this.layout.describe(mirror), recyclable: false },
      mirror,
    );
    mkdirSync(copy.stateDir, { recursive: true });
    for (const file of [copy.index, `${copy.index}.lock`]) rmSync(file, { force: true });
    await this.stagingRepositories.with(mirror, {}, (staging) =>
      staging.run(['read-tree', facts.commit], { indexFile: copy.index }),
    );
    taskFolder.register(copy);
    return copy;
  }

  /** A tree without its `.git` is one whose removal was begun, so what it lacks was not deleted as part of the work. */
  private async putBackMissing({ record }: TaskFolder, { repository, store, path }: Copy): Promise<void> {
    repository.borrowFrom(store);
    await this.stagingRepositories.with(store, {}, async (staging) => {
      const options = staging.reading(repository.objectsDir, {
        indexFile: join(staging.gitDir, 'index'),
        workTree: path,
        tethered: true,
      });
      await staging.git.run(['read-tree', repository.head().commit ?? record.tip], options);
      const missing = await staging.git.bytes(['ls-files', '--deleted', '-z'], options);
      await staging.git.run(['checkout-index', '-z', '--stdin'], { ...options, input: missing });
    });
  }

  private async mendRepository(taskFolder: TaskFolder, copy: Copy, mirror: Mirror): Promise<void> {
    const { repository, store, state } = copy;
    if (!repository.intact)
      repository.create(store, `ref: ${taskFolder.ref}`, await this.config.of(mirror.forge, state.lfs));
    if (!entryAt(join(copy.path, '.git'))) await this.putBackMissing(taskFolder, copy);
    repository.link(store, copy.path);
    makeWayFor(taskFolder.ref, repository);
    const { ref, commit } = repository.head();
    await this.stagingRepositories.with(store, {}, async (staging) => {
      const own = repository.refs.read(taskFolder.ref);
      const exists = (id: string): Promise<boolean> =>
        staging.git.test(['cat-file', '-e', id], staging.reading(repository.objectsDir));
      const isSound = own !== null && (own === taskFolder.record.tip || (await exists(own)));
      if (isSound && entryAt(repository.index)) return;
      if (!isSound) repository.setRef(taskFolder.ref, taskFolder.record.tip);
      if (!isSound && ref !== taskFolder.ref && commit) return;
      // The files stay, and show as changes to this commit.
      const indexFile = join(staging.gitDir, 'index');
      await copyIndex(copy.index, indexFile);
      await staging.git.run(
        ['read-tree', '--reset', repository.head().commit ?? taskFolder.record.tip],
        staging.reading(repository.objectsDir, { indexFile, workTree: copy.path }),
      );
      repository.installIndex(indexFile);
    });
  }
}

/** The task's lock is held and its agents have ended, so only a person's git can still be at work here. */
function clearLocks(taskFolder: TaskFolder): void {
  const locks = taskFolder.copies.flatMap(({ repository }) => (repository.intact ? repository.locks() : []));
  if (locks.length === 0) return;
  if (worksInside('git', taskFolder.path)) throw busy(taskFolder.publicId);
  for (const lock of locks) rmSync(lock, { force: true, recursive: true });
}

/** No branch `task` or `task/T-1/fix` can exist beside `task/T-1`, so the agent's gets another name. */
function makeWayFor(ref: string, repository: PrivateRepository): void {
  for (const [other, commit] of repository.refs.list('refs/heads')) {
    if (!other.startsWith(`${ref}/`) && !ref.startsWith(`${other}/`)) continue;
    const renamed = `refs/heads/earlier-${other.slice('refs/heads/'.length).replaceAll('/', '-')}`;
    repository.setRef(renamed, commit);
    if (repository.head().ref === other) repository.setHead(`ref: ${renamed}`);
    repository.refs.removeLoose(other);
  }
}
