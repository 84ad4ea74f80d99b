import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { hasCode } from '../errors/errors.js';
import { readPlainFile, replaceFile } from '../git/plain-file.js';
import { packedRefs } from '../git/ref-files.js';
import type { MirrorStore } from './mirror-store.js';
import type { RemoteConnection } from './remote-connection.js';

/** Makes a fetch list the forge's tags in its packet trace, and bring none of them. */
export const LIST_TAGS = ['^refs/tags/*', '+refs/tags/*:refs/tags/*'];

/** The forge's tags in the format of `packed-refs`, so that a copy gets thousands of them as one file. */
const TAGS_FILE = 'control-plane-agent.tags';
const LISTING_FILE = 'control-plane-agent.tags-listed';

const FETCH = ['fetch', '--quiet', '--prune', '--no-tags', '--no-recurse-submodules', '--refmap='];

/** The content of a `packed-refs` file with the forge's tags, or the mirror's own where none were fetched. */
export function packedTags({ gitDir, refs }: MirrorStore): string {
  return readPlainFile(join(gitDir, TAGS_FILE)) ?? packedRefs(refs.list('refs/tags'));
}

/** Fetches the tags, if those listed in `trace` are not the ones fetched last. After a failure the old ones stay. */
export async function followTags(connection: RemoteConnection, trace: string): Promise<void> {
  const { gitDir } = connection.store;
  const listed = trace.match(/< [\da-f]{40,64} refs\/tags\/.*/g) ?? [];
  const listing = listed.length > 0 ? createHash('sha256').update(listed.join('\n')).digest('hex') : '';
  if (listing === (readPlainFile(join(gitDir, LISTING_FILE)) ?? '')) return;
  try {
    await fetchTags(connection);
    replaceFile(join(gitDir, LISTING_FILE), listing);
  } catch (error) {
    if (!hasCode(error, 'git_failed', 'git_timeout')) throw error;
  }
}

function fetchTags(connection: RemoteConnection): Promise<void> {
  const { store, remote, services, configured } = connection;
  const file = join(store.gitDir, TAGS_FILE);
  const head = store.refs.read(`refs/remotes/${remote}/HEAD`) ?? store.refs.read('HEAD');
  return connection.view(head ? { head } : {}, async (options) => {
    const packed = join(options.gitDir, 'packed-refs');
    replaceFile(packed, readPlainFile(file) ?? '');
    await services.git.run([...FETCH, '--no-write-fetch-head', remote, '+refs/tags/*:refs/tags/*'], options);
    await services.git.run(['pack-refs', '--all', '--no-prune'], options);
    // An operator's `git gc` keeps only what a ref of the mirror reaches.
    if (!configured)
      await store.run([
        ...FETCH,
        '--no-write-fetch-head',
        options.gitDir,
        '+refs/tags/*:refs/borrowed/tags/*',
      ]);
    replaceFile(file, readPlainFile(packed) ?? '');
  });
}
