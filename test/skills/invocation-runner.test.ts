import { fileURLToPath } from 'node:url';
import { describe, expect, it, vi } from 'vitest';
import type { SkillsConfig } from '../../src/modules/config/profile.js';
import { ContainedProcesses } from '../../src/modules/process/contained-processes.js';
import type { SkillImplementation } from '../../src/modules/protocol/skills.js';
import { InvocationRunner } from '../../src/modules/skills/invocation-runner.js';
import { SkillWorkers } from '../../src/modules/skills/skill-workers.js';
import { SkillsModule } from '../../src/modules/skills/skills.module.js';
import { uniqueSleep } from '../process/support.js';
import { DEFAULT_SANDBOX, testProfile } from '../support/core.js';
import { openRunnerModule } from '../support/runner-module.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';

const TOOLS = fileURLToPath(new URL('fixtures/tools.mjs', import.meta.url));
const HANG = { protocol: 'local', entrypoint: 'tools:hang' };

async function setUp(skills: Partial<SkillsConfig> = {}, env = {}) {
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

describe('a lease', () => {
  const offer = { localEntrypoints: ['tools:hang'], leaseSeconds: 9 };

  it('is renewed while the call runs', async () => {
    const { invoke, hand } = await setUp();
    const { read } = await invoke(HANG, { command: uniqueSleep().sleep });
    void hand(offer);
    const secondsLeft = async () => (Date.parse((await read()).leaseExpiresAt ?? '') - Date.now()) / 1000;
    await expect.poll(secondsLeft).toBeGreaterThan(100);
  });

  it.each(['cancelled', 'out of reach'])(
    'ends the call when it is %s, and nothing is reported',
    async (fault) => {
      const { server, invoke, hand } = await setUp();
      const { sleep, alive } = uniqueSleep();
      const { id } = await invoke(HANG, { command: sleep });
      const reports = [vi.spyOn(server.runner.skills, 'fail'), vi.spyOn(server.runner.skills, 'complete')];
      const running = hand(offer);
      await expect.poll(alive).toBe(1);
      await (fault === 'cancelled' ? server.operator.skills.cancel(id) : server.close());
      await running;
      expect([alive(), reports.flatMap(({ mock }) => mock.calls)]).toEqual([0, []]);
    },
  );
});

it('refuses a call that the runner did not offer to take', async () => {
  const [listed, other] = ['https://listed.invalid', 'https://other.invalid'];
  const skills = { protocols: ['local', 'http', 'mcp'], httpOrigins: [listed], mcpOrigins: [listed] };
  const { invoke, hand } = await setUp(skills);
  const wide = {
    localEntrypoints: ['absent:run'],
    httpOrigins: [listed, other],
    mcpEndpoints: [other, 'stdio:absent'],
    audiences: ['payroll'],
  };
  const cases: [string, SkillImplementation][] = [
    ['entrypoint_not_installed', { protocol: 'local', entrypoint: 'absent:run' }],
    ['endpoint_not_allowed', { protocol: 'http', endpoint: `${other}/run` }],
    ['endpoint_not_allowed', { protocol: 'mcp', endpoint: `${other}/mcp`, entrypoint: 'run' }],
    ['mcp_server_unknown', { protocol: 'mcp', endpoint: 'stdio:absent', entrypoint: 'run' }],
    ['audience_not_allowed', { protocol: 'http', endpoint: `${listed}/run`, auth: { audience: 'payroll' } }],
  ];
  for (const [code, implementation] of cases) {
    const { read } = await invoke(implementation);
    await hand(wide);
    expect((await read()).error).toMatchObject({ code, retryable: true });
  }
});

it("keeps a skill's temporary files from a task, whatever its id", async () => {
  const { context, invoke, hand } = await setUp({}, DEFAULT_SANDBOX);
  const { read } = await invoke({ protocol: 'local', entrypoint: 'tools:leave' }, { name: 'skill-token' });
  await hand({ localEntrypoints: ['tools:leave'] });
  expect((await read()).status).toBe('succeeded');
  for (const owner of ['skill', 'skills']) {
    const args = ['-c', 'test -e "${TMPDIR:-/tmp}/skill-token"'];
    const seen = await context.get(ContainedProcesses).run({ command: 'sh', args, cwd: scratch(), owner });
    expect(seen.exitCode, owner).toBe(1);
  }
});

describe('the workers', () => {
  it('wait for an idle runner at a concurrency of 0, and finish their call before they stop', async () => {
    const { invoke, workers, sessionId } = await setUp({ concurrency: 0 });
    const [first, second] = [
      await invoke(HANG, { command: 'sleep 2' }),
      await invoke(HANG, { command: 'true' }),
    ];
    const busy = vi.fn(() => true);
    workers.start({ sessionId, busy });
    await expect.poll(() => busy.mock.calls.length).toBeGreaterThan(3);
    expect((await first.read()).status).toBe('pending');

    busy.mockReturnValue(false);
    await expect.poll(async () => (await first.read()).status).toBe('running');
    await workers.stop();
    expect([(await first.read()).status, (await second.read()).status]).toEqual(['succeeded', 'pending']);
  });

  it('do not poll while events cue them', async () => {
    const { server, invoke, workers, sessionId } = await setUp();
    const claims = vi.spyOn(server.runner.skills, 'claim');
    const hasEvents = vi.fn(() => true);
    workers.start({ sessionId, busy: () => false, hasEvents });
    await expect.poll(() => hasEvents.mock.calls.length).toBeGreaterThan(40);
    expect(claims.mock.calls.length).toBeLessThan(3);

    const { read } = await invoke({ protocol: 'local', entrypoint: 'tools:greet' });
    hasEvents.mockReturnValue(false);
    await expect.poll(async () => (await read()).status).toBe('succeeded');
  });
});

it.each([
  [
    'an unknown protocol',
    { protocols: ['grpc'] },
    {},
    /no skill protocol "grpc". Choose from local, http, mcp/,
  ],
  [
    'a malformed server',
    { protocols: ['mcp'] },
    { CONTROL_PLANE_SKILLS_MCP_SERVERS: '{"a": "sh"}' },
    /a in .*MCP_SERVERS/,
  ],
])('does not start with %s', async (_name, skills, env, message) => {
  await expect(setUp(skills, env)).rejects.toThrow(message);
});
