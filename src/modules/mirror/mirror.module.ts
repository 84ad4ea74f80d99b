import { Module } from '@nestjs/common';
import { GitModule } from '../git/git.module.js';
import { MirrorRegistry } from './mirror-registry.js';
import { ScratchSpace } from './scratch-space.js';

@Module({
  imports: [GitModule],
  providers: [ScratchSpace, MirrorRegistry],
  exports: [GitModule, ScratchSpace, MirrorRegistry],
})
export class MirrorModule {}
