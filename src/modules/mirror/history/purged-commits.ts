import type { MirrorStore } from '../mirror-store.js';

/** A mirror, or a staging repository. */
export interface Repository {
  run(args: readonly string[]): Promise<string>;
}

/** Those of the commits that the mirror has, and that none of `tips` contains. */
export async function notIn(
  repository: Repository,
  commits: readonly (string | null)[],
  tips: readonly string[],
): Promise<string[]> {
  const open = [...new Set(commits)].flatMap((id) => (id && !tips.includes(id) ? id : []));
  if (open.length === 0) return [];
  const listed = await repository.run(['rev-list', '--ignore-missing', ...open, '--not', ...tips, '--']);
  return open.filter((id) => listed.includes(id));
}

/** Where `commit` meets those of the former bases from which it has something that `base` no longer has. */
export async function purgedIn(
  mirror: MirrorStore,
  commit: string,
  bases: readonly string[],
  base: string,
): Promise<string[]> {
  const forks: (string | null)[] = [];
  for (const former of await notIn(mirror, bases, [base])) forks.push(await mirror.mergeBase(commit, former));
  return notIn(mirror, forks, [base]);
}

/** A commit between `known` and `head` with the patch of a purged one, as a plain `git rebase` leaves behind. */
export async function repeatOfPurged(
  repository: Repository,
  head: string,
  purged: readonly string[],
  known: readonly string[],
): Promise<string | null> {
  for (const tip of purged) {
    const marked = await repository.run([
      'rev-list',
      '--cherry',
      `${tip}...${head}`,
      '--not',
      ...known,
      '--',
    ]);
    // A commit that was itself on the base is left out anyway.
    for (const id of await notIn(repository, marked.match(/(?<=^=)\w+$/gm) ?? [], purged))
      // All empty commits have the same patch.
      if (await repository.run(['diff-tree', '--root', '--no-commit-id', id])) return id;
  }
  return null;
}
