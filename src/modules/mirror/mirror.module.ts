import { Module } from '@nestjs/common';
import { GitModule } from '../git/git.module.js';
import { CommitWriter } from './commit-writer.js';
import { MirrorRegistry } from './mirror-registry.js';
import { ScratchSpace } from './scratch-space.js';

@Module({
  imports: [GitModule],
  providers: [ScratchSpace, MirrorRegistry, CommitWriter],
  exports: [GitModule, ScratchSpace, MirrorRegistry, CommitWriter],
})
export class MirrorModule {}
