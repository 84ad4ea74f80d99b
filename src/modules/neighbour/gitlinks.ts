import { GITLINK } from '../git/raw-diff.js';
import type { MirrorStore } from '../mirror/mirror-store.js';

/** The commit that each submodule is pinned at, by its path. */
export type Gitlinks = ReadonlyMap<string, string>;

/** All of a commit's gitlinks, or those at `paths`. */
export async function readGitlinks(
  store: MirrorStore,
  commit: string,
  paths: readonly string[] = [],
): Promise<Gitlinks> {
  const listing = await store.run(['ls-tree', '-r', '-d', '-z', commit, '--', ...paths], {
    env: { GIT_LITERAL_PATHSPECS: '1' },
  });
  const links = listing.split('\0').filter((line) => line.startsWith(GITLINK));
  return new Map(links.map((line) => [line.slice(line.indexOf('\t') + 1), line.split(/[ \t]/)[2] ?? '']));
}
