import { Module } from '@nestjs/common';
import { StrayErrorsModule } from '../concurrency/stray-errors.module.js';
import { ProcessModule } from '../process/process.module.js';
import { TestServicesModule } from '../test-services/test-services.module.js';
import { InvocationRunner } from './invocation-runner.js';
import { MergeChecks } from './merge-checks.js';
import { OutputCheck } from './output-check.js';
import { MergeCaller } from './merge-caller.js';
import { ServedSkills } from './served-skills.js';
import { SkillHosting } from './skill-host.js';
import { SkillTasks } from './skill-tasks.js';
import { SkillTokens } from './skill-tokens.js';
import { SkillWorkers } from './skill-workers.js';

@Module({
  imports: [ProcessModule, StrayErrorsModule, TestServicesModule],
  providers: [
    MergeCaller,
    MergeChecks,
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
