import { Module } from '@nestjs/common';
import { AdapterModule } from '../../adapter/adapter.module.js';
import { ProcessModule } from '../../process/process.module.js';
import { MergeModule } from '../../publish/merge/merge.module.js';
import { InvocationRunner } from './invocation-runner.js';
import { OutputCheck } from './output-check.js';
import { ServedSkills } from './served-skills.js';
import { SkillHosting } from './skill-host.js';
import { SkillTasks } from './skill-tasks.js';
import { SkillTokens } from './skill-tokens.js';
import { SkillWorkers } from './skill-workers.js';

@Module({
  imports: [AdapterModule, MergeModule, ProcessModule],
  providers: [
    InvocationRunner,
    OutputCheck,
    ServedSkills,
    SkillHosting,
    SkillTasks,
    SkillTokens,
    SkillWorkers,
  ],
  exports: [SkillWorkers, SkillTasks],
})
export class SkillsModule {}
