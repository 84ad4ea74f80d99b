import { randomUUID } from 'node:crypto';
import { chmod, constants, copyFile, link, lstat, rename, utimes } from 'node:fs/promises';
import { parentOf, type RawPath, rawIn } from '../../git/raw-paths.js';
import { allFinished } from '../../mirror/abortable.js';
import { findEntries } from '../../process/linux/file-trees.js';

const AT_ONCE = 8;
const WRITE = 0o200;
const LINKED = '-type d ( ! -readable -o ! -executable ) -prune -o -type f -links +1 -printf'.split(' ');

/**
 * Gives an inode of its own to each file that is hard-linked from outside the folder, as pnpm and uv link theirs from
 * a cache. An edit in the folder would otherwise reach the cache, and one in the cache every other copy.
 */
export async function unshareFiles(folder: string): Promise<void> {
  const names = new Map<string, RawPath[]>();
  for (const line of (await findEntries(folder, [...LINKED, '%n:%i %P\\0'])).split('\0').slice(0, -1)) {
    const inode = line.slice(0, line.indexOf(' '));
    names.set(inode, [...(names.get(inode) ?? []), line.slice(inode.length + 1)]);
  }
  const shared = [...names]
    .filter(([inode, paths]) => parseInt(inode) > paths.length)
    .map(([, paths]) => paths);
  const closed = await openFolders(folder, new Set(shared.flat().map(parentOf)));
  const work = async (): Promise<void> => {
    for (let paths; (paths = shared.pop());) await replaceWithCopy(folder, paths);
  };
  await allFinished(Array.from({ length: AT_ONCE }, work));
  for (const [path, mode] of closed) await chmod(path, mode);
}

/** Makes the read-only ones writable, and answers their modes. */
async function openFolders(top: string, folders: Iterable<RawPath>): Promise<[Buffer, number][]> {
  const closed: [Buffer, number][] = [];
  for (const folder of folders) {
    const path = rawIn(top, folder);
    const { mode } = await lstat(path);
    if (mode & WRITE) continue;
    await chmod(path, mode | WRITE);
    closed.push([path, mode]);
  }
  return closed;
}

/** The paths share one inode, and go on to share the new one. */
async function replaceWithCopy(folder: string, paths: readonly RawPath[]): Promise<void> {
  let copy: Buffer | undefined;
  for (const path of paths) {
    const [file, draft] = [rawIn(folder, path), rawIn(folder, `${parentOf(path)}/.${randomUUID()}`)];
    if (copy) await link(copy, draft);
    else {
      const { atimeMs, mtimeMs } = await lstat(file);
      await copyFile(file, draft, constants.COPYFILE_FICLONE);
      await utimes(draft, atimeMs / 1000, mtimeMs / 1000);
    }
    await rename(draft, file);
    copy = file;
  }
}
