import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../errors/errors.js';

export const LARGEST_POINTER = 1024;

/** The content that an LFS pointer stands for. Null for any other blob, and for content that is not here to be sent. */
export async function lfsContent(
  blob: Buffer,
  folders: readonly string[],
): Promise<AsyncIterable<Buffer> | null> {
  const oid = /^oid sha256:([\da-f]{64})\s*$/m.exec(blob.toString('latin1'))?.[1];
  if (!oid) return null;
  for (const folder of folders) {
    const file = join(folder, oid.slice(0, 2), oid.slice(2, 4), oid);
    if ((await stat(file).catch(ifMissing))?.isFile()) return createReadStream(file);
  }
  return null;
}
