import { expect, it } from 'vitest';
import { cpa, startDaemon } from '../../support/cpa.js';
import { writeDescription } from '../../support/descriptions.js';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

it("stores revisions, and issues keys that have no operator's rights", async () => {
  const folder = scratch();
  const { url } = await startDaemon(folder, ['serve']);
  const run = async (...args: string[]) => (await cpa(folder, args)).stdout;
  const apply = (spec: Record<string, unknown>) =>
    run('agent', 'apply', '-f', writeDescription(folder, spec));
  const asAgent = (key: string, ...args: string[]) =>
    cpa(folder, args, { CONTROL_PLANE_SERVER: url, CONTROL_PLANE_API_KEY: key });

  const [created, , first] = (await apply({})).split('\n');
  expect(created).toBe('Agent coder: created, revision 1, running.');
  expect(await apply({})).toBe('Agent coder: unchanged, revision 1, running.');
  expect(await apply({ state: 'stopped' })).toBe('Agent coder: updated, revision 1, stopped.');
  expect(await apply({ displayName: 'New\u001b[2J' })).toBe('Agent coder: revised, revision 2, running.');
  expect(await run('agent', 'list')).toMatch(/\ncoder +running +2 +1 +echo +New$/);

  expect((await asAgent(first, 'task', 'list')).exitCode).toBe(0);
  expect((await asAgent(first, 'agent', 'key', 'coder')).exitCode).toBe(1);
  const second = await run('agent', 'key', 'coder', '--revoke-others');
  expect((await asAgent(first, 'task', 'list')).exitCode).toBe(1);
  expect((await asAgent(second, 'task', 'list')).exitCode).toBe(0);

  const file = writeDescription(folder, { placement: { replicas: 21 } });
  expect(await cpa(folder, ['agent', 'apply', '-f', file])).toMatchObject({
    exitCode: 2,
    stderr: `cpa: ${file}: spec.placement.replicas must be a whole number from 0 to 20.`,
  });
  await run('agent', 'retire', 'coder');
  expect(await run('agent', 'list')).toMatch(/\ncoder +retired/);
});

it('gives a task to the only agent, merges its work, and asks which when there are several', async () => {
  const folder = scratch();
  const { path, git } = createForge(folder);
  const spec = {
    executor: { kind: 'command', params: { command: 'echo x > x' } },
    workingCopy: { repository: path },
  };
  await startDaemon(folder, ['up', '--agent', writeDescription(folder, spec)]);
  const { stdout: id } = await cpa(folder, ['task', 'add', 'Work']);
  expect((await cpa(folder, ['task', 'logs', '-f', id])).stderr).toContain('waiting for review');
  await cpa(folder, ['task', 'approve', id]);
  await expect.poll(() => git('ls-tree', '--name-only', 'main', 'x')).toBe('x');

  await cpa(folder, ['agent', 'apply', '-f', writeDescription(folder, {}, 'other')]);
  expect(await cpa(folder, ['task', 'add', 'Whose?'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/--agent.*(coder, other|other, coder)/),
  });
  expect((await cpa(folder, ['task', 'add', 'Theirs', '--agent', 'other'])).exitCode).toBe(0);
});
