import { Injectable } from '@nestjs/common';
import { hasCode, messageOf } from '../errors/errors.js';
import { writeBareRepository } from '../git/bare-repository.js';
import { makeObject } from '../git/loose-objects.js';
import { CommitWriter } from './commit-writer.js';
import { ScratchSpace } from './scratch-space.js';

@Injectable()
export class SigningTrial {
  constructor(
    private readonly writer: CommitWriter,
    private readonly scratch: ScratchSpace,
  ) {}

  /** Signs an empty commit in a throw-away repository, and answers why that failed, if it did. */
  problem(): Promise<string | null> {
    return this.scratch.with(async (gitDir) => {
      writeBareRepository(gitDir, { objectFormat: 'sha1', head: 'ref: refs/heads/unborn', alternates: [] });
      const tree = makeObject('tree', Buffer.alloc(0), 'sha1').id;
      try {
        await this.writer.write({ gitDir }, { tree, parents: [], message: 'Trial' });
        return null;
      } catch (error) {
        if (hasCode(error, 'signing_failed')) return messageOf(error);
        throw error;
      }
    });
  }
}
