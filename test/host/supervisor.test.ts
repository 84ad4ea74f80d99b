import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { BuiltInServer } from '../../src/modules/host/built-in-server.js';
import { HOST_SERVICES } from '../../src/modules/host/runner-context.js';
import { StopSignals } from '../../src/modules/host/stop-signals.js';
import { Supervisor } from '../../src/modules/host/supervisor.js';
import { SupervisorModule } from '../../src/modules/host/supervisor.module.js';
import { testCore } from '../support/core.js';
import { description } from '../support/descriptions.js';
import { createForge } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

async function setUp() {
  const folder = scratch();
  const core = testCore(folder, {
    CONTROL_PLANE_AGENT_MIN_FREE_DISK: '1MB',
    CONTROL_PLANE_AGENT_KEEP_WORKSPACES: 'on',
    CONTROL_PLANE_AGENT_MAX_WORKSPACES: '1',
  });
  const signals = new StopSignals({ patient: true });
  const server = await BuiltInServer.start(core, [], SupervisorModule.forRoot(signals));
  let serving: Promise<void> | undefined;
  onTestFinished(async () => {
    signals.stop();
    await serving?.catch(() => undefined);
    await server.close();
  });
  const operator = server.client(await server.access.keyFor('operator'));

  /** An agent of that name, with a repository of that name. */
  const describeAgent = async (name: string, kind = 'command') => {
    const forge = createForge(folder, name, { 'README.md': name });
    const spec = {
      work: { onlyAssigned: true },
      executor: { kind, params: { command: 'cp README.md copied.md' } },
      workingCopy: { repository: forge.path },
    };
    await operator.ext('POST', '/agents:apply', description(spec, name));
    const client = server.client(await server.access.keyForAgent(name));
    const { principal } = await client.identity.context({});
    return { name, client, forge, assigneeId: principal.id };
  };
  const serveAll = (...given: Parameters<Supervisor['serveAll']>) =>
    (serving = server.app.get(Supervisor).serveAll(...given));
  const read = (path: string) => fetch(server.url + path);
  return { folder, core, signals, operator, describeAgent, serveAll, read };
}

it('runs two agents over two repositories in one pool', async () => {
  const { folder, core, signals, operator, describeAgent, serveAll, read } = await setUp();
  const agents = [await describeAgent('shop'), await describeAgent('docs')];
  const onStart = vi.fn();
  expect((await read('/health/ready')).status).toBe(503);
  const serving = serveAll(agents, onStart);

  for (const { name, assigneeId, forge } of agents) {
    const { publicId } = await operator.tasks.create({ title: 'Copy it', assigneeId });
    await expect
      .poll(async () => (await read('/metrics')).text())
      .toContain(`cpa_runs_total{outcome="succeeded",agent="${name}"} 1`);
    expect(forge.git('show', `task/${publicId}:copied.md`)).toBe(name);
    expect(core.logged.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({ agent: name, task: publicId }),
    );
  }
  expect(onStart).toHaveBeenCalledOnce();

  // Each sees the copies of both, and the count of idle ones is kept for each repository.
  const { details } = await (await read('/health/ready')).json();
  for (const { name } of agents) {
    expect(details[`adapter:${name}`].status).toBe('up');
    expect(details[`diskBudget:${name}`]).toMatchObject({ status: 'up', copies: 2 });
  }
  expect((await (await read('/metrics')).text()).match(/^cpa_containers.*/gm)).toEqual(['cpa_containers 2']);
  expect(
    readdirSync(join(folder, 'data/worktrees/.scratch')).filter((name) => name.endsWith('.lock')),
  ).toHaveLength(1);

  signals.stop();
  await serving;
  const { error } = await (await read('/health/ready')).json();
  expect(Object.keys(error)).toEqual(['runner:shop', 'runner:docs']);
});

it('stops all when one agent cannot start, and names the cause', async () => {
  const { describeAgent, serveAll } = await setUp();
  const [good, bad] = [await describeAgent('shop'), await describeAgent('docs', 'missing')];
  const onStart = vi.fn();
  await expect(serveAll([good, good])).rejects.toThrow('The agent shop is given twice');
  await expect(serveAll([good, bad], onStart)).rejects.toThrow('There is no adapter "missing"');
  expect(onStart).not.toHaveBeenCalled();
});

it('logs requests at the level debug, without their keys or queries', async () => {
  const { core, operator, read } = await setUp();
  await read('/health/live?word=private');
  await operator.identity.context({});
  const requests = () => core.logged.map((line) => JSON.parse(line)).filter(({ res }) => res);
  await expect.poll(() => requests().length).toBe(2);
  expect(requests()[0]).toMatchObject({
    level: 'debug',
    req: { method: 'GET', path: '/health/live' },
    res: { statusCode: 200 },
  });
  expect(JSON.stringify(requests())).not.toMatch(/private|bearer/i);
});

it('lends a runner no service that the start or the end of that runner would act on', () => {
  const methods = HOST_SERVICES.flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype));
  expect(methods).toContain('acquire');
  expect(methods.filter((name) => /^(on|before)(Module|Application)/.test(name))).toEqual([]);
});
