import { createHash, randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import type { UploadedContent } from '../../protocol/artifacts.js';
import { after } from '../clock.js';
import { ApiError, unprocessable } from '../http/api-error.js';
import { Database } from '../store/database.js';
import type { Upload } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export const UPLOAD_PATH = '/api/v1/artifact-contents';

const REFERENCE_PREFIX = 'cref_';
const MAX_BYTES = 100 * 1024 * 1024;
const CHUNK_BYTES = 512 * 1024;
const USABLE_SECONDS = 24 * 3600;

export function checkUploadSize(bytes: number): void {
  if (bytes > MAX_BYTES) throw new ApiError(413, 'request_too_large', 'An upload may have 100 MiB at most.');
}

async function* inChunks(stream: Readable): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let size = 0;
  // A refusal has to be sent on the same connection.
  for await (const piece of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    pieces.push(piece);
    size += piece.length;
    if (size < CHUNK_BYTES) continue;
    yield Buffer.concat(pieces);
    [pieces, size] = [[], 0];
  }
  if (size > 0) yield Buffer.concat(pieces);
}

/** Marks the caller's upload as part of an artifact, so that it is kept. */
export async function useUpload(uow: UnitOfWork, contentRef: string): Promise<Upload> {
  const upload =
    contentRef.startsWith(REFERENCE_PREFIX) &&
    (await uow.uploads.find(contentRef.slice(REFERENCE_PREFIX.length)));
  if (!upload || !upload.digest || upload.principalId !== uow.caller.id || upload.usableUntil <= uow.now) {
    throw unprocessable(
      'content_ref_not_found',
      "contentRef is not an upload of the caller's from the last 24 hours.",
    );
  }
  return uow.uploads.update(upload, { used: true });
}

/** Keeps uploaded bytes in the database, a chunk at a time, so that no transaction waits for the network. */
@Injectable()
export class Uploads {
  constructor(private readonly database: Database) {}

  async receive({ caller, now }: UnitOfWork, mediaType: string, stream: Readable): Promise<UploadedContent> {
    const id = randomUUID();
    const usableUntil = after(now, USABLE_SECONDS);
    const upload: Upload = { id, principalId: caller.id, mediaType, digest: null, usableUntil, used: false };
    await this.database.transact((uow) => uow.uploads.insert(upload));
    const hash = createHash('sha256');
    let sizeBytes = 0;
    for await (const bytes of inChunks(stream)) {
      const chunk = { uploadId: id, position: sizeBytes, bytes };
      sizeBytes += bytes.length;
      checkUploadSize(sizeBytes);
      hash.update(bytes);
      await this.database.transact((uow) => uow.sql.insertInto('uploadChunks').values(chunk).execute());
    }
    const digest = { sha256: hash.digest('hex'), sizeBytes };
    await this.database.transact((uow) => uow.uploads.update(upload, { digest }));
    return { contentRef: REFERENCE_PREFIX + id, mediaType, ...digest, expiresAt: usableUntil };
  }

  async *read(uploadId: string, sizeBytes: number): AsyncGenerator<Buffer> {
    for (let position = 0; position < sizeBytes;) {
      const chunk = await this.database.engine.sql
        .selectFrom('uploadChunks')
        .select('bytes')
        .where('uploadId', '=', uploadId)
        .where('position', '=', position)
        .executeTakeFirstOrThrow();
      const bytes = Buffer.from(chunk.bytes);
      position += bytes.length;
      yield bytes;
    }
  }
}
