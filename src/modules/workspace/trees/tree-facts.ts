import { hasCode } from '../../errors/errors.js';
import { allFinished } from '../../mirror/abortable.js';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import { readGitlinks } from '../../neighbour/gitlinks.js';

/** What is known of a checked-out tree, so that nobody has to list it again. */
export interface TreeFacts {
  /** What the tree and the daemon's index of it held when they were handed out. */
  readonly commit: string;
  readonly gitlinks: readonly (readonly [path: string, commit: string])[];
  readonly lfs: boolean;
  /** Ignored folders that an earlier task left, as `KEEP_PATHS` allows. */
  readonly kept: readonly string[];
}

export async function readFacts(store: MirrorStore, commit: string): Promise<TreeFacts> {
  const [gitlinks, lfs] = await allFinished([readGitlinks(store, commit), usesLfs(store, commit)]);
  return { commit, gitlinks: [...gitlinks], lfs, kept: [] };
}

export function usesLfs(store: MirrorStore, commit: string): Promise<boolean> {
  return store.run(['grep', '--quiet', '-E', '^[^#]*filter=lfs', commit, '--', '*.gitattributes']).then(
    () => true,
    (error: unknown) => (hasCode(error, 'git_failed') ? false : Promise.reject(error as Error)),
  );
}
