import { mkdirSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { hasCode } from '../../config/errors.js';
import { copyIndex, entryAt, namesIn, readPlainFile } from '../../git/plain-file.js';
import type { Mirror } from '../../mirror/mirror.js';
import { listPids, readProcessFile } from '../../process/process-table.js';
import { Copy, REPOSITORIES } from '../copy/copy.js';
import { Workbenches } from '../copy/workbench.js';
import { PoolLayout } from '../pool-layout.js';
import { readFacts } from '../trees/tree-facts.js';
import { Hold, WorkspaceError } from '../workspace-errors.js';
import type { Container } from './container.js';
import { busy } from './task-locks.js';
import { TreeRestorer } from './tree-restorer.js';
import { WorkSaver } from './work-saver.js';

/** Makes the container of an earlier attempt fit for the next, whatever state a crash or an agent left it in. */
@Injectable()
export class Reuse {
  constructor(
    private readonly layout: PoolLayout,
    private readonly benches: Workbenches,
    private readonly restorer: TreeRestorer,
    private readonly saver: WorkSaver,
  ) {}

  async mend(container: Container, mirror: Mirror, directory: string): Promise<void> {
    container.regainAccess();
    if (
      !entryAt(join(container.path, REPOSITORIES)) &&
      !container.taskCopy &&
      namesIn(container.path).length > 0
    ) {
      throw new WorkspaceError(
        'workspace_foreign',
        `The pool has a folder ${container.publicId} that is not a task's container. Move it away.`,
      );
    }
    const copy = await this.taskCopy(container, mirror, directory);
    clearLocks(container);
    if (copy?.present) {
      await this.mendRepository(container, copy);
      await this.restorer.apply(container);
    } else await this.restorer.abandon(container);

    const withheld = await this.saver.saveCommits(container);
    if (copy && !copy.present && withheld.length > 0) {
      throw new Hold(
        'copy_damaged',
        `The copy is gone, and commits in its repository may not be saved. Run "cpa workspace remove --force ${container.publicId}" to give them up.`,
      );
    }
  }

  /** The daemon's index is made anew if it is lost, or if the mirror has been replaced and lacks its commit. */
  private async taskCopy(container: Container, mirror: Mirror, directory: string): Promise<Copy | undefined> {
    const known = container.taskCopy;
    const isOurs = readPlainFile(join(container.path, directory, '.git'))?.includes(`/${REPOSITORIES}/`);
    if (
      known
        ? !known.present || (entryAt(known.index)?.size && (await mirror.commitOf(known.state.commit)))
        : !isOurs
    )
      return known;
    const path = known?.state.path ?? directory;
    const facts = await readFacts(mirror, container.record.tip);
    const copy = new Copy(
      container,
      { ...facts, kind: 'task', name: path, path, mirror: this.layout.describe(mirror), recyclable: false },
      mirror,
    );
    mkdirSync(copy.stateDir, { recursive: true });
    for (const file of [copy.index, `${copy.index}.lock`]) rmSync(file, { force: true });
    await this.benches.with(mirror, {}, (bench) =>
      bench.run(['read-tree', facts.commit], { indexFile: copy.index }),
    );
    container.register(copy);
    return copy;
  }

  /** A tree without its `.git` is one whose removal was begun, so what it lacks was not deleted as part of the work. */
  private async putBackMissing({ record }: Container, { repository, store, path }: Copy): Promise<void> {
    repository.borrowFrom(store);
    await this.benches.with(store, {}, async (bench) => {
      const options = bench.reading(repository.objectsDir, {
        indexFile: join(bench.gitDir, 'index'),
        workTree: path,
        tethered: true,
      });
      await bench.git.run(['read-tree', repository.head().commit ?? record.tip], options);
      const missing = await bench.git.bytes(['ls-files', '--deleted', '-z'], options);
      await bench.git.run(['checkout-index', '-z', '--stdin'], { ...options, input: missing });
    });
  }

  private async mendRepository(container: Container, copy: Copy): Promise<void> {
    const { repository, store, state } = copy;
    if (!repository.intact) repository.create(store, `ref: ${container.ref}`, state.lfs);
    if (!entryAt(join(copy.path, '.git'))) await this.putBackMissing(container, copy);
    repository.link(store, copy.path);
    const { ref, commit } = repository.head();
    if (ref?.startsWith('refs/heads/task/') && ref !== container.ref) {
      throw new Hold(
        'branch_switched',
        `${state.path} is on branch ${ref.slice('refs/heads/'.length)}, expected ${container.branch}. Check that branch out again.`,
      );
    }
    await this.benches.with(store, {}, async (bench) => {
      const own = repository.refs.read(container.ref);
      const exists = (id: string): Promise<boolean> =>
        bench.git.test(['cat-file', '-e', id], bench.reading(repository.objectsDir));
      const isSound = own !== null && (own === container.record.tip || (await exists(own)));
      if (isSound && entryAt(repository.index)) return;
      if (!isSound) repository.setRef(container.ref, container.record.tip);
      if (!isSound && ref !== container.ref && commit) return;
      // The files stay, and show as changes to this commit.
      const indexFile = join(bench.gitDir, 'index');
      await copyIndex(copy.index, indexFile);
      await bench.git.run(
        ['read-tree', '--reset', repository.head().commit ?? container.record.tip],
        bench.reading(repository.objectsDir, { indexFile, workTree: copy.path }),
      );
      repository.installIndex(indexFile);
    });
  }
}

/** The task's lock is held and its agents have ended, so only a person's git can still be at work here. */
function clearLocks(container: Container): void {
  const locks = container.copies.flatMap(({ repository }) => (repository.intact ? repository.locks() : []));
  if (locks.length === 0) return;
  const isHere = (pid: number): boolean =>
    readProcessFile(pid, 'comm') === 'git\n' && `${folderOf(pid)}/`.startsWith(`${container.path}/`);
  if (listPids().some(isHere)) throw busy(container.publicId);
  for (const lock of locks) rmSync(lock, { force: true, recursive: true });
}

function folderOf(pid: number): string {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES')) return '';
    throw error;
  }
}
