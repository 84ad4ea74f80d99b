import type { Type } from '@nestjs/common';
import { onTestFinished } from 'vitest';
import type { CoreServices } from '../../src/modules/config/core-services.js';
import { openContext, SharedModule } from '../../src/modules/host/context.js';
import { HOST_MODULES, runnerImports, type RunnerSpec } from '../../src/modules/host/runner-context.js';

/** One module of a runner, on the host's real services. Both end with the test. */
export async function openRunnerModule(core: CoreServices, spec: RunnerSpec, module: Type) {
  const host = await openContext([SharedModule.forRoot(core), ...HOST_MODULES]);
  onTestFinished(() => host.close());
  const context = await openContext([...runnerImports(host, spec), module]);
  onTestFinished(() => context.close());
  return context;
}
