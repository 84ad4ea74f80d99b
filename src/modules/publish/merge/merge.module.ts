import { Module } from '@nestjs/common';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { MergeSkill } from './merge-skill.js';

@Module({ imports: [MirrorModule], providers: [MergeSkill], exports: [MergeSkill] })
export class MergeModule {}
