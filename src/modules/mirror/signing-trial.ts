import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Settings } from '../config/settings.js';
import { hasCode, messageOf, SettingsError } from '../errors/errors.js';
import { writeBareRepository } from '../git/bare-repository.js';
import { makeObject } from '../git/loose-objects.js';
import { CommitWriter } from './commit-writer.js';
import { ScratchSpace } from './scratch-space.js';

/** Stops a runner whose key cannot sign from starting. Each of its tasks would pay for a turn, and then be blocked. */
@Injectable()
export class SigningTrial implements OnModuleInit {
  constructor(
    private readonly writer: CommitWriter,
    private readonly scratch: ScratchSpace,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    const problem = this.settings.forge.signingKey && (await this.problem());
    if (problem) throw new SettingsError(problem);
  }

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
