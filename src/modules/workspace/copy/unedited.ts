import { createHash } from 'node:crypto';
import { createReadStream, readlinkSync } from 'node:fs';
import { hasCode } from '../../errors/errors.js';
import type { IndexEntry } from '../../git/index-file.js';
import { makeObject } from '../../git/loose-objects.js';
import { entryAt } from '../../git/plain-file.js';
import { type RawPath, rawIn } from '../../git/raw-paths.js';
import type { Copy } from './copy.js';

/**
 * Whether a file still has the very bytes and mode of its entry. Git calls such a file modified when it was
 * committed against the attributes: with CRLF under `text`, or with its content under `filter=lfs`.
 */
export async function isUnedited(copy: Copy, { path, mode, id }: IndexEntry): Promise<boolean> {
  return (await contentOf(copy, path)) === `${mode} ${id}`;
}

/** `<mode> <id>` of a file or link as it is on disk, with no conversion; null if none can be read there. */
export async function contentOf({ path: tree, store }: Copy, path: RawPath): Promise<string | null> {
  const file = rawIn(tree, path);
  const stats = entryAt(file);
  if (stats?.isSymbolicLink())
    return `120000 ${makeObject('blob', readlinkSync(file, 'buffer'), store.objectFormat).id}`;
  if (!stats?.isFile()) return null;
  const hash = createHash(store.objectFormat).update(`blob ${stats.size}\0`);
  try {
    for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  } catch (error) {
    if (hasCode(error, 'EACCES')) return null;
    throw error;
  }
  return `${stats.mode & 0o100 ? '100755' : '100644'} ${hash.digest('hex')}`;
}
