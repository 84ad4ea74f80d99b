import { Injectable } from '@nestjs/common';
import { hasCode } from '../../errors/errors.js';
import { Git, type GitOptions } from '../../git/git.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { ApiError } from '../http/api-error.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { patchOfFile, readWhole } from './changed-files.js';
import type { FileContent } from './diff-views.js';
import { DIFF_SECONDS } from './diffs.js';
import { commitIn, type CommitRecord } from './handed-in.js';
import { KnownRepositories } from './known-repositories.js';

export interface FileRequest {
  readonly base: string;
  readonly path: string;
  readonly from?: string;
}

/** Reads what a diff left out. The diff has fetched all of it, so the forge is not asked. */
@Injectable()
export class DiffParts {
  constructor(
    private readonly repositories: KnownRepositories,
    private readonly mirrors: MirrorRegistry,
    private readonly git: Git,
  ) {}

  patch(uow: UnitOfWork, record: CommitRecord, { base, path, from }: FileRequest): Promise<string> {
    const range = [base, commitIn(record)] as const;
    return this.read(uow, record, (location) => patchOfFile(this.git, range, [path, from ?? path], location));
  }

  blob(uow: UnitOfWork, record: CommitRecord, id: string): Promise<FileContent> {
    return this.read(uow, record, async (location) => {
      const content = await readWhole(this.git.stream(['cat-file', 'blob', id], location), 'file');
      return { bytes: content.length, base64: content.toString('base64') };
    });
  }

  private async read<Part>(
    uow: UnitOfWork,
    record: CommitRecord,
    work: (location: GitOptions) => Promise<Part>,
  ): Promise<Part> {
    const { gitDir } = await this.mirrors.open((await this.repositories.of(uow, record)).source);
    return work({ gitDir, timeoutSeconds: DIFF_SECONDS }).catch((error: unknown) => {
      if (!hasCode(error, 'git_failed')) throw error;
      throw new ApiError(
        404,
        'object_not_found',
        'The server does not have this part of the diff. Reload the page.',
      );
    });
  }
}
