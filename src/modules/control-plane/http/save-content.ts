import { createHash, randomUUID } from 'node:crypto';
import { rename, rm, writeFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { dirname, join } from 'node:path';
import { ControlPlaneError } from '../errors.js';

export interface ExpectedContent {
  /** Default: the hash in the answer's ETag. */
  readonly sha256?: string | null;
  /** Default: 100 MiB. */
  readonly maxBytes?: number;
}

export interface SavedContent {
  readonly sizeBytes: number;
  readonly sha256: string;
}

export async function saveContent(
  response: IncomingMessage,
  file: string,
  expected: ExpectedContent,
): Promise<SavedContent> {
  const hash = createHash('sha256');
  let sizeBytes = 0;
  async function* measured(): AsyncGenerator<Buffer> {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      sizeBytes += chunk.length;
      if (sizeBytes > (expected.maxBytes ?? Infinity))
        throw badContent('content_too_large', `has more than ${expected.maxBytes} bytes`);
      hash.update(chunk);
      yield chunk;
    }
  }

  const partial = join(dirname(file), `.${randomUUID()}.part`);
  try {
    await writeFile(partial, measured(), { mode: 0o600, flag: 'wx' });
    const sha256 = hash.digest('hex');
    const promised = /[\da-f]{64}/i.exec(expected.sha256 ?? response.headers.etag ?? '')?.[0].toLowerCase();
    if (promised ? promised !== sha256 : expected.sha256)
      throw badContent('content_mismatch', 'does not match its hash');
    await rename(partial, file);
    return { sizeBytes, sha256 };
  } finally {
    await rm(partial, { force: true });
  }
}

function badContent(code: string, fault: string): ControlPlaneError {
  return new ControlPlaneError({ status: 200, code, message: `The artifact's content ${fault}.` });
}
