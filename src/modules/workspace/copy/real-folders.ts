import { mkdirSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { entryAt } from '../../git/plain-file.js';
import { Hold } from '../workspace-errors.js';

export function isRealFolder(path: string): boolean {
  return entryAt(path)?.isDirectory() === true && realpathSync.native(path) === path;
}

/** Like `mkdir -p`, but it never passes through a link. */
export function makeRealFolder(path: string): void {
  if (isRealFolder(path)) return;
  makeRealFolder(dirname(path));
  if (entryAt(path)) {
    throw new Hold(
      'copy_damaged',
      `${path.split('/').slice(-2).join('/')} must be a folder, and is a file or a link. Remove it.`,
    );
  }
  mkdirSync(path);
}
