import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { profileFromSettings } from '../../src/modules/config/env-profile.js';
import { readSettings } from '../../src/modules/config/settings.js';
import { cleanEnvironment } from '../support/core.js';
import { scratch } from '../support/scratch.js';
import { toolsFolder } from '../support/tools.js';

it('has a Compose file that Compose accepts, with usable settings and no database access for runners', async () => {
  const { stdout } = await execa(
    join(toolsFolder('compose'), 'bin', 'docker-compose'),
    ['--env-file', 'compose.env.example', 'config', '--format', 'json'],
    {
      cwd: resolve(import.meta.dirname, '../../deploy'),
      env: cleanEnvironment(scratch(), { CPA_DATABASE_PASSWORD: 'abc123' }),
      extendEnv: false,
    },
  );
  const { server, 'runner-1': one, 'runner-2': two } = JSON.parse(stdout).services;
  expect(readSettings(server.environment).host.databaseUrl).toMatch(/^postgres:.*abc123@database/);
  expect(profileFromSettings(readSettings(one.environment))).toMatchObject({
    checks: true,
    skills: { protocols: ['local'] },
  });
  expect(Object.keys(one.networks)).toEqual(['default']);
  expect(JSON.stringify(one)).not.toContain('abc123');
  expect(one.volumes[0].source).not.toBe(two.volumes[0].source);
});
