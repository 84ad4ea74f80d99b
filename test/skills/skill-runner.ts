import { fileURLToPath } from 'node:url';
import type { SkillsConfig } from '../../src/modules/config/profile.js';
import type { SkillImplementation } from '../../src/modules/protocol/skills.js';
import { InvocationRunner } from '../../src/modules/skills/invocation-runner.js';
import { SkillWorkers } from '../../src/modules/skills/skill-workers.js';
import { SkillsModule } from '../../src/modules/skills/skills.module.js';
import { testProfile } from '../support/core.js';
import { openRunnerModule } from '../support/runner-module.js';
import { startServer } from '../support/server.js';

const TOOLS = fileURLToPath(new URL('fixtures/tools.mjs', import.meta.url));

/** A server, and a runner's skills module in this process. */
export async function startSkillRunner(skills: Partial<SkillsConfig> = {}, env = {}) {
  const server = await startServer({ env: { CONTROL_PLANE_AGENT_POLL: '0.02', ...env } });
  const { operator, runner } = server;
  const profile = testProfile({
    skills: { ...testProfile().skills, protocols: ['local'], local: [TOOLS], ...skills },
  });
  const context = await openRunnerModule(server, { profile, client: runner }, SkillsModule);
  const { id: sessionId } = await runner.sessions.open({ clientName: 'test' });

  let count = 0;
  const invoke = async (implementation: SkillImplementation, inputs = {}) => {
    const name = `skill-${++count}`;
    const contract = { inputs: {}, outputs: {}, timeoutSeconds: 200, implementation };
    await operator.ext('POST', '/skills', { name, version: '1', contract });
    const { id } = await operator.skills.invoke(`${name}@1`, { inputs });
    return { id, read: () => operator.skills.invocation(id) };
  };
  /** Claims what the runner itself might not ask for, and has it make the call. */
  const hand = async (offer: object) => {
    const claimed = await runner.skills.claim({ protocols: ['local', 'http', 'mcp'], sessionId, ...offer });
    await context.get(InvocationRunner).run(claimed!, sessionId);
  };
  return { server, context, invoke, hand, workers: context.get(SkillWorkers), sessionId: () => sessionId };
}
