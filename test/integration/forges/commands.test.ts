import { createHmac } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cpa as run, startDaemon } from '../../support/cpa.js';
import { FORGES, type TestForge } from '../../support/forges/index.js';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../../support/scratch.js';
import { pullAt, team } from './support.js';

const UNSET = { CONTROL_PLANE_PULL_REQUESTS: undefined, CONTROL_PLANE_ISSUE_LABEL: undefined };

let site: TestForge;
beforeAll(async () => void (site = await FORGES.github()));
afterAll(() => site.stop());

test('exec opens a pull request before it exits, updates it, and fails while it cannot', async () => {
  const { repository, cpa } = await team(site, {}, UNSET);
  const exec = (id: string) => cpa('exec', 'Count', '--repo', repository.url, '--pull-requests', '--id', id);
  const first = await exec('T-1');
  expect([first.exitCode, first.stdout], first.stderr).toEqual([
    0,
    expect.stringMatching(/Pull request +http.*\(open\)/),
  ]);
  expect((await exec('T-1')).exitCode).toBe(0);
  expect(await repository.pullRequests()).toMatchObject([
    { branch: 'task/T-1', body: expect.stringContaining('$0.50') },
  ]);

  await repository.close(pullAt((await repository.pullRequests())[0].number));
  expect((await exec('T-1')).exitCode).toBe(0);
  expect(await repository.pullRequests()).toMatchObject([{ state: 'closed' }, { state: 'open' }]);

  site.front.fault = ({ method, path }) =>
    method === 'POST' && path.endsWith('/pulls')
      ? { status: 403, body: { message: 'Not for this token' } }
      : undefined;
  expect(await exec('T-2')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('Not for this token'),
  });
});

test('serve follows the forge for a runner elsewhere, and the commands show it', async () => {
  const { folder, repository, env, start, cpa, follow, issue } = await team(site, {}, UNSET);
  const { url } = await start([
    'serve',
    '--repo',
    repository.url,
    '--pull-requests',
    '--issue-label',
    'agent',
  ]);
  await startDaemon(scratch(), ['run', '--server', url], {
    ...env,
    CONTROL_PLANE_API_KEY: readFileSync(join(folder, 'data/server/runner.key'), 'utf8').trim(),
    CONTROL_PLANE_AGENT_REPO: repository.url,
  });
  await (await issue('Labelled')).pull();

  const byHand = await repository.openIssue('By hand', 'Please.');
  expect((await cpa('task', 'add', '--issue', byHand.url, '--repo', 'other')).stderr).toContain(
    'The issue belongs to service-',
  );
  expect(await cpa('task', 'add', '--issue', byHand.url, '--id', 'T-9')).toMatchObject({
    exitCode: 0,
    stdout: 'T-9',
  });
  expect((await cpa('task', 'add', '--issue', byHand.url, '--id', 'T-9')).stdout).toBe('T-9');
  expect(await cpa('task', 'add', '--issue', byHand.url, '-d', 'And the docs')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('cpa task edit T-9'),
  });
  const work = follow('By hand');
  await repository.setStatus((await work.pull()).head, 'lint', 'success');
  await expect.poll(async () => (await work.standing()).ci?.state).toBe('passed');
  expect((await cpa('task', 'show', 'T-9')).stdout).toMatch(
    new RegExp(
      `Issue +${byHand.url}\nPull request +http.* \\(open\\)\nCI +passed\nForge +It waits for a review`,
    ),
  );
  expect(await cpa('task', 'add')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--issue') });
});

test('doctor names --pull-requests for a protected base, and checks the token', async () => {
  const { folder, repository, env, cpa } = await team(site, {}, UNSET);
  await repository.protect();
  const doctor = ['doctor', '--repo', repository.url];
  expect((await cpa(...doctor)).stdout).toMatch(/main is protected.*\n.*Use --pull-requests/);
  const { stdout } = await cpa(...doctor, '--pull-requests');
  expect([stdout.includes('is protected'), stdout.includes(`takes the token, as ${site.bot}`)]).toEqual([
    false,
    true,
  ]);
  site.front.fault = ({ path }) => (path.startsWith('/api/') ? { status: 401 } : undefined);
  const refused = await run(folder, [...doctor, '--pull-requests'], {
    ...env,
    CONTROL_PLANE_FORGE: 'github',
  });
  expect(refused).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/FAIL.*401/) });
});

test('up does not start with settings that could never reach a forge', async () => {
  const { folder, repository, env } = await team(site);
  const up = (repo: string, more = {}) => run(folder, ['up', '--repo', repo], { ...env, ...more });
  expect(await up(repository.url, { FORGE_TOKEN: undefined })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('FORGE_TOKEN'),
  });
  expect(await up(repository.checkout)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('need a forge'),
  });
});

test('a webhook brings a comment to the agent with no wait for a poll', async () => {
  const secret = 'a-secret-for-this-test';
  const variables = { CONTROL_PLANE_FORGE_POLL: '3600', CONTROL_PLANE_FORGE_WEBHOOK_SECRET: secret };
  const { repository, start, issue } = await team(site, {}, variables);
  const work = await issue('Quick');
  const { url } = await start();
  const { number } = await work.pull();
  const headers = {
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update('{}').digest('hex')}`,
  };
  const saidAt = Date.now();
  await repository.comment(pullAt(number), `@${site.bot} again`);
  expect((await fetch(`${url}/webhooks/forge`, { method: 'POST', headers, body: '{}' })).status).toBe(202);
  await work.reaches('review', 2);
  console.info(`From a comment to the agent's start: ${work.turns()[1].at - saidAt} ms`);
});
