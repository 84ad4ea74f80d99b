import { onTestFinished } from 'vitest';
import { Forges } from '../../../src/modules/forge/forges.js';
import { ForgeModule } from '../../../src/modules/forge/forge.module.js';
import { openContext, SharedModule } from '../../../src/modules/host/context.js';
import { ForgeToken } from '../../../src/modules/mirror/forge-token.js';
import { PortabilityModule } from '../../../src/modules/portability/portability.module.js';
import { Redactor } from '../../../src/modules/portability/redactor.js';
import { testCore } from '../core.js';
import { scratch } from '../scratch.js';

/** The forge module with these variables, until the test ends. */
export async function openForges(variables: Record<string, string | undefined>) {
  const core = testCore(scratch(), variables);
  const context = await openContext([
    SharedModule.forRoot(core),
    PortabilityModule.forRoot(new Redactor(core.secrets, [])),
    ForgeModule,
  ]);
  onTestFinished(() => context.close());
  return { forges: context.get(Forges), gitToken: context.get(ForgeToken), secrets: core.secrets };
}
