import { Readable } from 'node:stream';
import { Body, Get, HttpCode, HttpStatus, Param, Post, Put, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type {
  Artifact,
  ArtifactBody,
  ArtifactQuery,
  ArtifactReadQuery,
  UploadedContent,
} from '../../protocol/artifacts.js';
import type { JsonObject, Page } from '../../protocol/common.js';
import { Name, Optional, PlainObject, Text, Uuid } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { ApiError, invalidRequest } from '../http/api-error.js';
import { Paging } from '../http/paging-query.js';
import { NoTransaction, Uow } from '../http/transaction.interceptor.js';
import { INTERNAL } from '../store/records.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { withContent } from './artifacts.js';
import { ArtifactsService } from './artifacts.service.js';
import { checkUploadSize, Uploads } from './uploads.js';

const MEDIA_TYPE = /^[\w.+-]{1,100}\/[\w.+-]{1,100}( *;[ -~]{0,200})?$/;

class NewArtifact implements ArtifactBody {
  @Name(200) type!: string;
  @Name(500) name!: string;
  @Optional() @Text(100) task?: string;
  @Optional() @Uuid() runId?: string;
  @Optional() @Uuid() workspaceId?: string;
  @Optional() @Text(2000) uri?: string;
  @Optional() @PlainObject() content?: JsonObject;
  @Optional() @Text(100) contentRef?: string;
  @Optional() @PlainObject() metadata?: JsonObject;
  @Optional() @Uuid() supersedesArtifactId?: string;
}

class ArtifactFilter extends Paging implements ArtifactQuery {
  @Optional() @Uuid() taskId?: string;
  @Optional() @Uuid() runId?: string;
  @Optional() @Uuid() workspaceId?: string;
  @Optional() @Text(200) type?: string;
}

/** Whoever may read artifacts may read all of them, so `forTask` grants nothing here. */
class Reading implements ArtifactReadQuery {
  @Optional() @Text(100) forTask?: string;
}

@ApiController('api/v1')
export class ArtifactsController {
  constructor(
    private readonly artifacts: ArtifactsService,
    private readonly uploads: Uploads,
  ) {}

  /** Record an artifact. */
  @Post('artifacts')
  @Needs('artifacts.write')
  create(@Uow() uow: UnitOfWork, @Body() body: NewArtifact): Promise<Artifact> {
    return this.artifacts.create(uow, body);
  }

  /** Upload bytes for an artifact. */
  @Put('artifact-contents')
  @HttpCode(HttpStatus.CREATED)
  @Needs('artifacts.write')
  @NoTransaction()
  upload(@Uow() uow: UnitOfWork, @Req() { raw }: FastifyRequest): Promise<UploadedContent> {
    const mediaType = raw.headers['content-type'] ?? '';
    if (!MEDIA_TYPE.test(mediaType))
      throw invalidRequest([{ loc: 'header.Content-Type', message: 'must be a media type' }]);
    checkUploadSize(Number(raw.headers['content-length'] ?? 0));
    return this.uploads.receive(uow, mediaType, raw);
  }

  /** List artifacts, newest first. */
  @Get('artifacts')
  @Needs('artifacts.read')
  list(@Uow() uow: UnitOfWork, @Query() filter: ArtifactFilter): Promise<Page<Artifact>> {
    return this.artifacts.list(uow, filter);
  }

  /** Read an artifact. */
  @Get('artifacts/:id')
  @Needs('artifacts.read')
  async get(@Uow() uow: UnitOfWork, @Param('id') id: string, @Query() _reading: Reading): Promise<Artifact> {
    return withContent(uow, await uow.artifacts.get(id));
  }

  /** Download an artifact's uploaded bytes. */
  @Get('artifacts/:id/content')
  @Needs('artifacts.read')
  async content(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Query() _reading: Reading,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    const { contentState, mediaType, sizeBytes, sha256, [INTERNAL]: stored } = await uow.artifacts.get(id);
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
