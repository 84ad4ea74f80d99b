import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode, ifMissing } from '../errors/errors.js';

const LARGEST = 64 * 1024 * 1024;

/** Null unless the path is a regular file of a sane size: a link is not followed, and a FIFO not waited on. */
export function readPlainFile(path: string | Buffer): string | null {
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO', 'ENAMETOOLONG')) return null;
    throw error;
  }
  try {
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= LARGEST ? readFileSync(descriptor, 'utf8') : null;
  } finally {
    closeSync(descriptor);
  }
}

/** What lies at the path itself, if anything. */
export function entryAt(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR', 'ELOOP')) return undefined;
    throw error;
  }
}

/** The names in a folder; none when there is no such folder. */
export function namesIn(folder: string | Buffer): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    return ifMissing(error) ?? [];
  }
}

/** The regular files at any depth of a folder, relative to it. Links are not followed. */
export function filesUnder(folder: string): string[] {
  if (!entryAt(folder)?.isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (!entry.isDirectory()) return entry.isFile() ? entry.name : [];
    return filesUnder(join(folder, entry.name)).map((path) => `${entry.name}/${path}`);
  });
}

/** Puts a file in place in one step, so that a killed process leaves the old one or the new one. */
export function replaceFile(path: string, content: string | Buffer): void {
  const draft = `${path}.lock`;
  mkdirSync(dirname(path), { recursive: true });
  rmSync(draft, { force: true });
  writeFileSync(draft, content, { flag: 'wx' });
  renameSync(draft, path);
}

/** Git trusts an index's entries only if they are older than the index, so a copy must keep its time. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const { atimeMs, mtimeMs } = lstatSync(from);
  await copyFile(from, to, constants.COPYFILE_FICLONE);
  utimesSync(to, atimeMs / 1000, mtimeMs / 1000);
}
