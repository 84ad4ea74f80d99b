import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { hasCode } from '../../errors/errors.js';
import type { IndexEntry } from '../../git/index-file.js';
import { entryAt } from '../../git/plain-file.js';
import { rawIn } from '../../git/raw-paths.js';
import type { Copy } from './copy.js';

/**
 * Whether a file still has the very bytes and mode of its entry. Git calls such a file modified when it was
 * committed against the attributes: with CRLF under `text`, or with its content under `filter=lfs`.
 */
export async function isUnedited(copy: Copy, { path, mode, id }: IndexEntry): Promise<boolean> {
  const file = rawIn(copy.path, path);
  const stats = entryAt(file);
  if (!stats?.isFile() || mode !== (stats.mode & 0o100 ? '100755' : '100644')) return false;
  const hash = createHash(copy.store.objectFormat).update(`blob ${stats.size}\0`);
  try {
    for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  } catch (error) {
    if (hasCode(error, 'EACCES')) return false;
    throw error;
  }
  return hash.digest('hex') === id;
}
