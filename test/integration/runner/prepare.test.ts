import { expect, test } from 'vitest';
import { cpa } from '../../support/cpa.js';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

test('a repository that declares services is worked on when the host provides them', async () => {
  const folder = scratch();
  const forge = createForge(folder, 'service', {
    '.agents/runner.yaml': 'version: 1\nservices: {db: {template: postgres}}\nsetup: echo $DB_HOST > seen\n',
  });
  const { exitCode, stderr } = await cpa(folder, ['exec', 'Work', '--id', 'T-1', '--repo', forge.path], {
    CONTROL_PLANE_AGENT_ADAPTER: 'command',
    CONTROL_PLANE_COMMAND: 'git add seen',
    CONTROL_PLANE_AGENT_SERVICES: 'host',
    CONTROL_PLANE_AGENT_PASS_ENV: 'DB_HOST',
    DB_HOST: 'db.example',
  });
  expect(exitCode, stderr).toBe(0);
  expect(forge.git('show', 'task/T-1:seen')).toBe('db.example');
});
