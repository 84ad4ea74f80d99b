import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { ConfigModule } from '../../src/modules/config/config.module.js';
import type { SettingsSources } from '../../src/modules/config/settings-sources.js';
import { Settings } from '../../src/modules/config/settings.js';
import { withContext } from '../../src/modules/host/context.js';
import { scratch } from '../support/scratch.js';

afterEach(() => void vi.unstubAllEnvs());

const load = async (sources: SettingsSources) =>
  withContext([await ConfigModule.forRoot(sources)], (context) => context.get(Settings));

it('lays flags over variables over the file, and leaves the environment as it was', async () => {
  const file = join(scratch(), 'agent.env');
  writeFileSync(
    file,
    ['POLL', 'CONCURRENCY', 'PORT'].map((name) => `CONTROL_PLANE_AGENT_${name}=1\n`).join(''),
  );
  vi.stubEnv('CONTROL_PLANE_AGENT_CONCURRENCY', '2');
  vi.stubEnv('CONTROL_PLANE_AGENT_PORT', '2');
  const names = Object.keys(process.env);
  const { runner, host } = await load({ file, flags: { CONTROL_PLANE_AGENT_PORT: '3' } });
  expect([runner.poll, runner.concurrency, host.port]).toEqual([1, 2, 3]);
  expect(Object.keys(process.env)).toEqual(names);
});

it('names every bad variable, and reads none of them when isolated', async () => {
  vi.stubEnv('CONTROL_PLANE_AGENT_CONCURRENCY', 'many');
  vi.stubEnv('CONTROL_PLANE_AGENT_PORT', '-1');
  await expect(load({})).rejects.toMatchObject({
    problems: [expect.stringContaining('_PORT'), expect.stringContaining('_CONCURRENCY')],
  });
  expect((await load({ isolated: true })).environment).toEqual({});
});
