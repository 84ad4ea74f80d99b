import { Module } from '@nestjs/common';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { PoolLayout } from '../../workspace/pool-layout.js';
import { MergeSkill } from './merge-skill.js';

@Module({ imports: [MirrorModule], providers: [PoolLayout, MergeSkill], exports: [MergeSkill] })
export class MergeModule {}
