import { Get, Param, Query } from '@nestjs/common';
import type { BaseStanding } from '../../protocol/ext.js';
import { Optional, Pattern, Text } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { DiffParts, type FileRequest } from './diff-parts.js';
import type { FileContent, Diff } from './diff-views.js';
import { Diffs } from './diffs.js';
import { commitRecord } from './saved-work.js';

const ObjectId = (): ReturnType<typeof Pattern> => Pattern(/^([\da-f]{40}|[\da-f]{64})$/, 'a full object id');

class DiffQuery {
  /** An earlier commit artifact of the task. What it had, and what the target brought since, is left out. */
  @Optional() @Text(36) since?: string;
}

class FileQuery implements FileRequest {
  /** The diff's `base`. */
  @ObjectId() base!: string;
  @Text(4096, 1) path!: string;
  @Optional() @Text(4096, 1) from?: string;
}

class BlobQuery {
  /** A file's `before` or `after`. */
  @ObjectId() object!: string;
}

/** An `id` here is a run's `commitId`. */
@ApiController('api/ext/console/diffs')
export class DiffsController {
  constructor(
    private readonly diffs: Diffs,
    private readonly parts: DiffParts,
  ) {}

  /** Diff a commit from its merge base. */
  @Get(':id')
  @Needs('console.use')
  async diff(@Uow() uow: UnitOfWork, @Param('id') id: string, @Query() { since }: DiffQuery): Promise<Diff> {
    return this.diffs.of(
      uow,
      await commitRecord(uow, id),
      since ? await uow.artifacts.get(since) : undefined,
    );
  }

  /** Say how far a commit's target has moved, and whether the two conflict. */
  @Get(':id/base')
  @Needs('console.use')
  async base(@Uow() uow: UnitOfWork, @Param('id') id: string): Promise<BaseStanding> {
    return this.diffs.standingOf(uow, await commitRecord(uow, id));
  }

  /** Read the patch of one file that the diff left out. */
  @Get(':id/patch')
  @Needs('console.use')
  async patch(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Query() file: FileQuery,
  ): Promise<{ patch: string }> {
    return { patch: await this.parts.patch(uow, await commitRecord(uow, id), file) };
  }

  /** Read one side of a changed file. */
  @Get(':id/blob')
  @Needs('console.use')
  async blob(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Query() { object }: BlobQuery,
  ): Promise<FileContent> {
    return this.parts.blob(uow, await commitRecord(uow, id), object);
  }
}
