import { existsSync, rmSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import type { Copy } from '../copy/copy.js';
import { setupFolder } from '../copy/setup-left.js';
import type { TaskFolder } from '../task-folder/task-folder.js';

const EXACTLY = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };
/** These tell of the branch that `setup` ran on. Each task gets its own. */
const OF_THE_BRANCH = ['refs/heads', 'refs/remotes', 'logs', 'worktrees/copy/logs'];

/** What a task can change about a copy besides its files, each with the place of its sealed copy. */
function partsOf(copy: Copy): (readonly [live: string, sealed: string])[] {
  const { gitDir, givenTags } = copy.repository;
  const parts = { repository: gitDir, tags: givenTags, setup: setupFolder(copy) };
  return Object.entries(parts).map(([name, live]) => [live, join(copy.stateDir, 'sealed', name)]);
}

/** Stores a copy's repository as `setup` left it, with its settings, hooks and keys, and the record of what it wrote. */
export async function seal(copy: Copy): Promise<void> {
  for (const name of OF_THE_BRANCH)
    rmSync(join(copy.repository.gitDir, name), { recursive: true, force: true });
  rmSync(join(copy.stateDir, 'sealed'), { recursive: true, force: true });
  for (const [live, sealed] of partsOf(copy)) if (existsSync(live)) await cp(live, sealed, EXACTLY);
}

/** Puts back what `seal` stored. The caller has taken the task's repositories away. */
export async function unseal(copy: Copy): Promise<void> {
  for (const [live, sealed] of partsOf(copy)) {
    rmSync(live, { recursive: true, force: true });
    if (existsSync(sealed)) await cp(sealed, live, EXACTLY);
  }
  if (!copy.repository.intact) throw new Error(`${copy.state.path} was placed after setup had run.`);
}

/** A spare waits on no branch. */
export function checkOutBranch(spare: TaskFolder, ref: string): void {
  const { repository, state } = spare.soundCopy();
  repository.setRef(ref, state.commit);
  repository.setHead(`ref: ${ref}`);
}
