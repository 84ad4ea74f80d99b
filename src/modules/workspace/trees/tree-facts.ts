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
  /** Whether its attributes name a filter that may encipher: any but LFS. An earlier release did not record this. */
  readonly ciphers?: boolean;
  /** Ignored folders that an earlier task left, as `KEEP_PATHS` allows. */
  readonly kept: readonly string[];
}

export async function readFacts(store: MirrorStore, commit: string): Promise<TreeFacts> {
  const [gitlinks, filters] = await allFinished([readGitlinks(store, commit), filtersNamed(store, commit)]);
  return {
    commit,
    gitlinks: [...gitlinks],
    lfs: filters.includes('lfs'),
    ciphers: filters.some((name) => name !== 'lfs'),
    kept: [],
  };
}

export async function usesLfs(store: MirrorStore, commit: string): Promise<boolean> {
  return (await filtersNamed(store, commit)).includes('lfs');
}

async function filtersNamed(store: MirrorStore, commit: string): Promise<string[]> {
  const lines = await store
    .run(['grep', '-h', '--text', '--no-color', '-E', '^[^#]*filter=', commit, '--', '*.gitattributes'])
    .catch((error: unknown) => (hasCode(error, 'git_failed') ? '' : Promise.reject(error as Error)));
  return lines.match(/(?<=filter=)\S+/g) ?? [];
}
