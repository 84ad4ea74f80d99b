import { Module } from '@nestjs/common';
import { StrayErrorsModule } from '../concurrency/stray-errors.module.js';
import { Profile } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { Secrets } from '../portability/secrets.js';
import { ProcessModule } from '../process/process.module.js';
import { AdapterHealth } from './adapter-health.js';
import type { Adapter } from './api/adapter.js';
import { TurnFailure } from './api/turn-failure.js';
import { BriefingLoader } from './briefing/briefing-loader.js';
import { TaskInputs } from './briefing/task-inputs.js';
import { Executor } from './executor.js';
import { McpGateway } from './mcp/mcp-gateway.js';
import { PluginRegistry, SKILLS_ONLY } from './plugin-registry.js';
import { PromptWriter } from './prompt/prompt-writer.js';
import { RuntimeFiles } from './runtime-files.js';
import { TaskModels } from './task-models.js';
import { TurnDriver } from './turn/turn-driver.js';
import { TurnStage } from './turn/turn-stage.js';
import { TurnRunner } from './turn-runner.js';

/** Stands in the adapter's place for a runner that only executes skills, and so claims no coding task. */
const NO_AGENT: Adapter = {
  name: SKILLS_ONLY,
  run() {
    throw new TurnFailure('failed', 'This runner executes skills and no coding tasks.');
  },
};

@Module({
  imports: [ProcessModule, StrayErrorsModule],
  providers: [
    {
      provide: Executor,
      inject: [PluginRegistry, Profile, Settings, Secrets],
      useFactory: (plugins: PluginRegistry, { executor }: Profile, settings: Settings, secrets: Secrets) =>
        executor.kind === SKILLS_ONLY
          ? new Executor(NO_AGENT, null, { settings, secrets })
          : new Executor(plugins.adapter(executor.kind), executor.params, { settings, secrets }),
    },
    AdapterHealth,
    BriefingLoader,
    McpGateway,
    PromptWriter,
    RuntimeFiles,
    TaskInputs,
    TaskModels,
    TurnDriver,
    TurnRunner,
    TurnStage,
  ],
  exports: [TaskModels, TurnRunner],
})
export class AdapterModule {}
