import { Module } from '@nestjs/common';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { PoolLayout } from '../../workspace/pool-layout.js';
import { CommitRules } from '../commit-rules.js';
import { MergeSkill } from './merge-skill.js';

@Module({ imports: [MirrorModule], providers: [PoolLayout, CommitRules, MergeSkill], exports: [MergeSkill] })
export class MergeModule {}
