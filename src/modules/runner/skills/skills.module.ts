import { Module } from '@nestjs/common';
import { SkillTasks } from './skill-tasks.js';
import { SkillWorkers } from './skill-workers.js';

@Module({ providers: [SkillWorkers, SkillTasks], exports: [SkillWorkers, SkillTasks] })
export class SkillsModule {}
