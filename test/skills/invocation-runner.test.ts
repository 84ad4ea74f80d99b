import { describe, expect, it, vi } from 'vitest';
import type { SkillImplementation } from '../../src/modules/protocol/skills.js';
import { uniqueSleep } from '../process/support.js';
import { startSkillRunner } from './skill-runner.js';

const HANG = { protocol: 'local', entrypoint: 'tools:hang' };

describe('a lease', () => {
  const offer = { localEntrypoints: ['tools:hang'], leaseSeconds: 9 };

  it('is renewed while the call runs', async () => {
    const { invoke, hand } = await startSkillRunner();
    const { read } = await invoke(HANG, { command: uniqueSleep().sleep });
    void hand(offer);
    const secondsLeft = async () => (Date.parse((await read()).leaseExpiresAt ?? '') - Date.now()) / 1000;
    await expect.poll(secondsLeft).toBeGreaterThan(100);
  });

  it.each(['cancelled', 'out of reach'])(
    'ends the call when it is %s, and nothing is reported',
    async (fault) => {
      const { server, invoke, hand } = await startSkillRunner();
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
  const { invoke, hand } = await startSkillRunner(skills);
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

describe('the workers', () => {
  it('wait for an idle runner at a concurrency of 0, and finish their call before they stop', async () => {
    const { invoke, workers, sessionId } = await startSkillRunner({ concurrency: 0 });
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
    const { server, invoke, workers, sessionId } = await startSkillRunner();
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
  await expect(startSkillRunner(skills, env)).rejects.toThrow(message);
});
