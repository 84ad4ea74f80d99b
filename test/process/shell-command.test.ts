import { statfs } from 'node:fs/promises';
import { expect, it, vi } from 'vitest';
import { Redactor } from '../../src/modules/portability/redactor.js';
import { Secrets } from '../../src/modules/portability/secrets.js';
import { runShell } from '../../src/modules/process/shell-command.js';
import { containment } from './support.js';

// The crash test fills a real disk.
vi.mock('node:fs/promises', async (original) => {
  const real = await original<typeof import('node:fs/promises')>();
  return { ...real, statfs: vi.fn(real.statfs) };
});

it('blames a full disk, and not the command, for a failure', async () => {
  const { processes, cwd } = containment({ CONTROL_PLANE_AGENT_SANDBOX: 'off' });
  const run = (line: string) =>
    runShell(processes, new Redactor(new Secrets(), []), line, { cwd, owner: 'T-1' });
  expect((await run('echo No space left on device; exit 3')).exitCode).toBe(3);

  vi.mocked(statfs).mockResolvedValue({ ...(await statfs(cwd)), bavail: 0 });
  await expect(run('exit 3')).rejects.toMatchObject({ code: 'disk_full' });
  expect((await run('true')).exitCode).toBe(0);
});
