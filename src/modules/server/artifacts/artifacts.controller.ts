import { Readable } from 'node:stream';
import { Body, Controller, Param, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type {
  Artifact,
  ArtifactBody,
  ArtifactQuery,
  ArtifactReadQuery,
  UploadedContent,
} from '../../protocol/artifacts.js';
import type { JsonObject, Page } from '../../protocol/common.js';
import { demandHolder } from '../access/permissions.js';
import { ApiError, invalidRequest, unprocessable } from '../http/api-error.js';
import { Free, Name, Optional, Text, Uuid } from '../http/fields.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { BodyShape, Paging, QueryShape } from '../http/shapes.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { addArtifact, withContent } from './artifacts.js';
import { checkUploadSize, UPLOAD_PATH, Uploads, useUpload } from './uploads.js';

const MEDIA_TYPE = /^[\w.+-]{1,100}\/[\w.+-]{1,100}( *;[ -~]{0,200})?$/;

class NewArtifact extends BodyShape implements ArtifactBody {
  @Name(200) type!: string;
  @Name(500) name!: string;
  @Optional() @Text(100) task?: string;
  @Optional() @Uuid() runId?: string;
  @Optional() @Uuid() workspaceId?: string;
  @Optional() @Text(2000) uri?: string;
  @Optional() @Free() content?: JsonObject;
  @Optional() @Text(100) contentRef?: string;
  @Optional() @Free() metadata?: JsonObject;
  @Optional() @Uuid() supersedesArtifactId?: string;
}

class ArtifactFilter extends Paging implements ArtifactQuery {
  @Optional() @Uuid() taskId?: string;
  @Optional() @Uuid() runId?: string;
  @Optional() @Uuid() workspaceId?: string;
  @Optional() @Text(200) type?: string;
}

/** Whoever may read artifacts may read all of them, so `forTask` grants nothing here. */
class Reading extends QueryShape implements ArtifactReadQuery {
  @Optional() @Text(100) forTask?: string;
}

async function taskOf(
  work: UnitOfWork,
  { task: reference, runId, supersedesArtifactId }: NewArtifact,
): Promise<StoredTask | undefined> {
  const run = runId ? await work.runs.get(runId) : undefined;
  if (run) demandHolder(work.caller, run.principalId, 'run_holder_mismatch');
  const key = reference ?? run?.taskId;
  const task = key === undefined ? undefined : await work.tasks.get(taskKey(key));
  const superseded = supersedesArtifactId ? await work.artifacts.get(supersedesArtifactId) : undefined;
  if ([run, superseded].some((part) => part && part.taskId !== (task?.id ?? null))) {
    throw unprocessable(
      'artifact_mismatch',
      "The run and the superseded artifact must belong to the artifact's task.",
    );
  }
  return task;
}

@Controller()
export class ArtifactsController {
  constructor(private readonly uploads: Uploads) {}

  @Route('POST /api/v1/artifacts', { needs: 'artifacts.write', status: 201, summary: 'Record an artifact' })
  async create(@InUnitOfWork() work: UnitOfWork, @Body() body: NewArtifact): Promise<Artifact> {
    const { contentRef } = body;
    if (contentRef != null && (body.uri != null || body.content)) {
      throw unprocessable('invalid_artifact_content', 'contentRef excludes uri and content.');
    }
    const task = await taskOf(work, body);
    return addArtifact(work, task, body, contentRef == null ? undefined : await useUpload(work, contentRef));
  }

  @Route(`PUT ${UPLOAD_PATH}`, {
    needs: 'artifacts.write',
    status: 201,
    takes: 'bytes',
    summary: 'Upload bytes for an artifact',
  })
  upload(@InUnitOfWork() work: UnitOfWork, @Req() { raw }: FastifyRequest): Promise<UploadedContent> {
    const mediaType = raw.headers['content-type'] ?? '';
    if (!MEDIA_TYPE.test(mediaType))
      throw invalidRequest([{ loc: 'header.Content-Type', message: 'must be a media type' }]);
    checkUploadSize(Number(raw.headers['content-length'] ?? 0));
    return this.uploads.receive(work, mediaType, raw);
  }

  @Route('GET /api/v1/artifacts', { needs: 'artifacts.read', summary: 'List artifacts, newest first' })
  async list(@InUnitOfWork() work: UnitOfWork, @Query() filter: ArtifactFilter): Promise<Page<Artifact>> {
    const { runId, taskId, workspaceId, type } = filter;
    const page = await work.artifacts.page({ runId, taskId, workspaceId, type }, filter, {
      extraBytes: (artifact) => artifact[INTERNAL].inlineBytes,
    });
    const items: Artifact[] = [];
    for (const artifact of page.items) items.push(await withContent(work, artifact));
    return { ...page, items };
  }

  @Route('GET /api/v1/artifacts/{id}', { needs: 'artifacts.read', summary: 'Read an artifact' })
  async get(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Query() _reading: Reading,
  ): Promise<Artifact> {
    return withContent(work, await work.artifacts.get(id));
  }

  @Route('GET /api/v1/artifacts/{id}/content', {
    needs: 'artifacts.read',
    summary: "Download an artifact's uploaded bytes",
  })
  async content(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Query() _reading: Reading,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    const { contentState, mediaType, sizeBytes, sha256, [INTERNAL]: stored } = await work.artifacts.get(id);
    if (contentState === 'purged')
      throw new ApiError(410, 'content_purged', 'The content was past its time, and is deleted.');
    if (!stored.uploadId || sizeBytes === null)
      throw new ApiError(404, 'content_not_found', 'The artifact has no uploaded content.');
    reply.headers({
      'content-type': mediaType ?? undefined,
      'content-length': sizeBytes,
      etag: `"sha256:${sha256}"`,
      // An upload must never run as a page of the console's origin.
      'content-disposition': 'attachment',
      'content-security-policy': 'sandbox',
      'x-content-type-options': 'nosniff',
    });
    return Readable.from(this.uploads.read(stored.uploadId, sizeBytes), { objectMode: false });
  }
}
