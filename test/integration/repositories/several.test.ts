import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { cpa, startDaemon } from '../../support/cpa.js';
import { writeDescription } from '../../support/descriptions.js';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { operator } from './support.js';

it('runs two agents on two repositories in one process', async () => {
  const folder = scratch();
  const [api, web] = [createForge(folder, 'api'), createForge(folder, 'Web.App')];
  const agent = (key: string) => {
    const executor = { kind: 'command', params: { command: `echo ${key} >> by` } };
    return ['--agent', writeDescription(folder, { identity: undefined, executor }, key)];
  };
  const repos = ['--repo', api.path, '--repo', web.path];
  const { log } = await startDaemon(folder, ['up', ...repos, ...agent('one'), ...agent('two')]);
  await expect.poll(() => log().match(/Session opened/g)).toHaveLength(2);
  const { task, refusal, settled } = operator(folder);

  const refusals = await Promise.all([
    refusal('add', 'A', '--repo', 'api'),
    refusal('add', 'A', '--agent', 'one'),
    refusal('add', 'A', '--agent', 'one', '--repo', 'shop'),
    refusal('add', 'A', '--agent', 'one', '--repo', 'api', '--base', 'gone'),
    refusal('add', 'A', '--agent', 'one', '--repo', 'api', '--model', 'large'),
    refusal('add', 'A', '--agent', 'one', '--repo', 'api', '--repo', 'web.app'),
  ]);
  expect(refusals).toEqual(
    [
      /--agent \(one, two\)/,
      /--repo.*api, Web.App/,
      /no repository shop.*api, Web.App/,
      /api has no branch gone/,
      /no choice of model/,
      /once/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );

  await task('add', 'First', '--id', 'A', '--agent', 'one', '--repo', 'api', '--base', 'main');
  await task('add', 'Second', '--id', 'B', '--agent', 'two', '--repo', 'web.app');
  const [shown] = await Promise.all([settled('A'), settled('B')]);
  const nightly = ['schedule', 'add', 'A', '--cron', '@daily', '--agent', 'one', '--repo', 'api'];
  expect((await cpa(folder, [...nightly, '--base', 'gone'])).stderr).toContain('api has no branch gone');
  expect(await refusal('edit', 'A', '--base', 'gone')).toContain('api has no branch gone');
  expect(shown).toMatch(/Repository +api, from main\nAgent +one\n/);
  expect(await task('list')).toMatch(/\nB +review .* Web.App +two .*\nA +review .* api@main +one /);
  expect(await task('list', '--repo', 'api')).not.toContain('Second');

  await task('retry', 'A', '--agent', 'two');
  await settled('A');
  await Promise.all([task('approve', 'A'), task('approve', 'B')]);
  await Promise.all([settled('A'), settled('B')]);
  expect([api.git('show', 'main:by'), web.git('show', 'main:by')]).toEqual(['one\ntwo', 'two']);
  expect(web.git('branch', '--list', 'task/A')).toBe('');
});

it("passes a task's model to the agent, and blocks the task alone when the model is unknown", async () => {
  const folder = scratch();
  const plugin = join(folder, 'plugin.mjs');
  writeFileSync(
    plugin,
    `export default { apiVersion: 1, adapters: [{
      name: 'modelled',
      parameters: { model: { type: 'string', default: 'usual', description: 'The model.' } },
      run({ params }) {
        if (params.model === 'typo') throw Object.assign(new Error('Unknown model typo'), { kind: 'misconfigured' });
        return { summary: 'Used ' + params.model };
      },
    }] };`,
  );
  const env = { CONTROL_PLANE_AGENT_PLUGINS: plugin, CONTROL_PLANE_AGENT_MODELS: 'large,typo' };
  const { log } = await startDaemon(folder, ['up', '--adapter', 'modelled'], env);
  await expect.poll(log).toContain('Session opened');
  const { task, refusal, settled } = operator(folder);

  expect(await refusal('add', 'A', '--model', 'huge')).toMatch(/huge is not allowed.*large, typo/);
  await task('add', 'A', '--id', 'A', '--model', 'typo');
  expect(await settled('A')).toMatch(/State +blocked[^]*model_unusable.*Unknown model typo/);
  await task('add', 'B', '--id', 'B');
  expect(await settled('B')).toContain('Used usual');
  await task('retry', 'A', '--model', 'large');
  expect(await settled('A')).toMatch(/Model +large[^]*Used large/);
});

it('refuses two repositories with one name', async () => {
  const folder = scratch();
  const repos = ['one', 'two'].flatMap((owner) => ['--repo', join(folder, owner, 'api.git')]);
  expect(await cpa(folder, ['up', '--adapter', 'echo', ...repos])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Two of --repo have the name api'),
  });
});
