import { constants } from 'node:fs';
import { open, readlink, realpath } from 'node:fs/promises';
import { CodedError } from '../../errors/errors.js';
import { descriptorPath } from '../../process/linux/process-table.js';

/**
 * Reads up to `mostBytes` of a file that an agent named or wrote. The daemon sees more than the agent does,
 * so the file that was really opened must be a plain one inside `folders`, whatever links led to it.
 */
export async function readAgentFile(
  path: string,
  folders: readonly string[],
  mostBytes: number,
): Promise<{ content: Buffer; whole: boolean }> {
  const roots = await Promise.all(folders.map((folder) => realpath(folder)));
  const assertInside = (real: string): void => {
    if (!roots.some((root) => real.startsWith(`${root}/`))) refuse('lies outside the working copy');
  };
  assertInside(await realpath(path));
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    // A link may have been swapped in since the first look.
    assertInside(await readlink(descriptorPath(file.fd)));
    const stats = await file.stat();
    if (!stats.isFile() || stats.nlink > 1) refuse('is not a plain file with one name');
    const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(stats.size, mostBytes)));
    return { content: buffer.subarray(0, bytesRead), whole: stats.size <= mostBytes };
  } finally {
    await file.close();
  }
}

function refuse(why: string): never {
  throw new CodedError('file_refused', `The file ${why}.`);
}
