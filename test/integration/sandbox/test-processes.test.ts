import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { processesOf } from '../../pitfalls/support/processes.js';
import { containment } from '../../process/support.js';
import { writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

it("does not count a process as a test's own because Landlock's plan names that test's folder", async () => {
  const parent = scratch();
  writeFiles(parent, { 'own/file': '', 'other/file': '' });
  const [own, other] = [join(parent, 'own'), join(parent, 'other')];
  const variables = { CONTROL_PLANE_AGENT_SANDBOX: 'landlock', CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: parent };
  const { sandbox, request, home } = containment(variables, {}, own);
  const enclosure = await sandbox.enclose({ ...request(''), program: '/bin/sh', graceSeconds: 1, env: {} });
  expect(enclosure.command.join(' ')).toContain(other);

  // The launcher soon becomes its command, so a shell holds its arguments instead.
  const child = execa('sh', ['-c', 'read _', ...enclosure.command], { env: { HOME: home }, reject: false });
  onTestFinished(async () => void (child.stdin.end(), await child, await enclosure.close()));

  await expect.poll(() => processesOf(own).map(({ pid }) => pid)).toEqual([child.pid]);
  expect(processesOf(other)).toEqual([]);
});
