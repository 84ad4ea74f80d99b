import { Module } from '@nestjs/common';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { PoolLayout } from '../../workspace/pool-layout.js';
import { TaskOrigins } from '../../workspace/task-origins.js';
import { CommitRules } from '../commit-rules.js';
import { MergeSkill } from './merge-skill.js';

@Module({
  imports: [MirrorModule],
  providers: [PoolLayout, TaskOrigins, CommitRules, MergeSkill],
  exports: [MergeSkill],
})
export class MergeModule {}
