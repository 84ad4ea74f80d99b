import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { entryAt, namesIn } from '../../git/plain-file.js';
import { allFinished } from '../../mirror/abortable.js';
import type { Copy } from '../copy/copy.js';
import { nestedRepository } from '../copy/faults.js';
import { ownStrays } from '../copy/setup-left.js';
import { type Snapshot, takeSnapshot } from '../copy/snapshot.js';
import { type StagingRepository, StagingRepositories } from '../staging/staging-repository.js';
import { few, Hold } from '../workspace-errors.js';
import type { TaskFolder } from './task-folder.js';

export interface Inspection {
  readonly snapshot: Snapshot;
  readonly head: string | null;
  /** Whether the files differ from HEAD, or cannot be told not to. */
  readonly dirty: boolean;
}

/** Finds the work in a task folder that no ref of a mirror holds. It changes nothing. */
@Injectable()
export class Inspector {
  constructor(private readonly stagingRepositories: StagingRepositories) {}

  /** Why the task folder may not be removed, in a few words for each cause; none when it may. */
  async unsavedWork(taskFolder: TaskFolder): Promise<string[]> {
    const inTrees = await allFinished(
      taskFolder.copies.map(async (copy) =>
        (await this.isDirty(taskFolder, copy)) ? `uncommitted changes in ${copy.state.path}` : [],
      ),
    );
    return [...inTrees.flat(), ...this.unsavedOutsideTrees(taskFolder)];
  }

  /** The part of `unsavedWork` that needs no look at the copies' files. */
  unsavedOutsideTrees(taskFolder: TaskFolder): string[] {
    const { taskCopy, pinned } = taskFolder;
    const strays = taskCopy ? ownStrays(taskCopy, taskFolder.strays()) : taskFolder.strays();
    const names = taskFolder.copies.flatMap((copy) =>
      [...copy.repository.tips()].filter(([id]) => !taskFolder.isSafe(id, copy)).map(([, name]) => name),
    );
    return [
      ...pinned
        .filter((copy) => copy.hasIgnoredChanges)
        .map(({ state }) => `uncommitted changes in ${state.path}`),
      ...(names.length > 0 ? [`commits that are not in the mirror (${few(names)})`] : []),
      ...(strays.length > 0 ? [`files outside the copy (${few(strays)})`] : []),
    ];
  }

  async isDirty(taskFolder: TaskFolder, copy: Copy, signal?: AbortSignal): Promise<boolean> {
    return (
      copy.present &&
      this.stagingRepositories.with(
        copy.store,
        { signal },
        async (staging) => (await this.inspect(staging, taskFolder, copy)).dirty,
      )
    );
  }

  /** Whether a dirty copy has only new files. */
  hasOnlyNewFiles(taskFolder: TaskFolder, copy: Copy, signal?: AbortSignal): Promise<boolean> {
    return this.stagingRepositories.with(copy.store, { signal }, async (staging) => {
      const { snapshot, head } = await this.inspect(staging, taskFolder, copy);
      if (!head || snapshot.fault) return false;
      const args = [
        'diff-tree',
        '-r',
        '--quiet',
        '--diff-filter=a',
        head,
        snapshot.tree ?? copy.state.commit,
      ];
      return staging.git.test(args, staging.reading(copy.repository.objectsDir));
    });
  }

  async inspect(staging: StagingRepository, taskFolder: TaskFolder, copy: Copy): Promise<Inspection> {
    const { repository, state } = copy;
    const taken = await takeSnapshot(staging, copy);
    const snapshot = { ...taken, fault: taken.fault ?? foreignContent(taskFolder, copy, taken) };
    const head = repository.intact ? repository.head().commit : null;
    if (!head || snapshot.fault || repository.unfinished()) return { snapshot, head, dirty: true };
    if (head === state.commit && !snapshot.tree) return { snapshot, head, dirty: false };
    const trees = [head, snapshot.tree ?? state.commit].map((id) => `${id}^{tree}`);
    const [one, other] = (
      await staging.git.run(['rev-parse', ...trees], staging.reading(repository.objectsDir))
    ).split('\n');
    return { snapshot, head, dirty: one !== other };
  }
}

/** Git does not look into a submodule's folder, nor into a `.git` that has taken the place of the copy's own. */
export function foreignContent(taskFolder: TaskFolder, copy: Copy, { gitlinks }: Snapshot): Hold | null {
  if (entryAt(join(copy.path, '.git'))?.isDirectory())
    return new Hold('copy_damaged', `${copy.state.path} has been made a new repository.`);
  const written = [...gitlinks.keys()].filter((link) => {
    const path = join(copy.path, link);
    if (taskFolder.copies.some((other) => other.path === path && other.present)) return false;
    const entry = entryAt(path);
    return entry && (!entry.isDirectory() || namesIn(path).length > 0);
  });
  if (written.length === 0) return null;
  const added = written.filter(
    (link) => entryAt(join(copy.path, link, '.git')) && !copy.state.gitlinks.some(([path]) => path === link),
  );
  if (added.length > 0) return nestedRepository(added);
  return new Hold(
    'submodule_modified',
    `Files were written in ${few(written)}, which git takes for a submodule, so they cannot be committed. Move them elsewhere, or remove the .git inside it.`,
  );
}
