// What no forge does differently, so the quickest one serves.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FORGES, type TestForge } from '../../support/forges/index.js';
import { git } from '../../support/repositories.js';
import { PATIENT, pullAt, team } from './support.js';

let site: TestForge;
beforeAll(async () => void (site = await FORGES.github()));
afterAll(() => site.stop());

test('a branch with commits that were purged from the base has no open pull request until it is rid of them', async () => {
  const { repository, start, issue, polls } = await team(site);
  const inCheckout = (...args: string[]) => git(repository.checkout, ...args);
  const leak = repository.commit({ 'leak.txt': 'leak\n' });
  await start();
  const work = await issue('Innocent');
  const { branch, number } = await work.pull();

  inCheckout('push', '-qf', 'origin', `${leak}~:refs/heads/main`);
  const command = `git rebase --onto origin/main ${leak.slice(0, 12)} ${branch}`;
  await expect
    .poll(work.pulls, PATIENT)
    .toMatchObject([{ state: 'closed', body: expect.stringMatching(`Do not merge.*${command}`) }]);
  await repository.reopen(pullAt(number));
  await expect.poll(work.pulls, PATIENT).toMatchObject([{ state: 'closed' }]);
  await work.approve();
  await polls(3);
  await work.reaches('verifying', 1);
  expect((await work.standing()).wait).toContain(command);
  expect(site.front.requests.filter(({ path }) => path.endsWith('/merge'))).toEqual([]);

  inCheckout('fetch', '-q', 'origin');
  inCheckout('switch', '-q', branch);
  inCheckout(...command.split(' ').slice(1));
  inCheckout('push', '-qf', 'origin', branch);
  await work.reaches('review', 1);
  await expect
    .poll(async () => (await work.pulls()).filter(({ state }) => state === 'open'), PATIENT)
    .toMatchObject([{ draft: false, body: expect.not.stringContaining('Do not merge') }]);
  await work.approve();
  await work.reaches('done', 1);
  inCheckout('fetch', '-q', 'origin');
  expect(inCheckout('log', '--format=%H', 'origin/main')).not.toContain(leak);
});

test('feedback and a cancellation each take the pull request out of the merge queue, and end its auto-merge', async () => {
  const { repository, start, issue, cpa } = await team(site);
  const there = repository as any;
  there.mergeQueue = true;
  await start();
  const work = await issue('Queued too soon');
  const { number } = await work.pull();
  const pull = () => there.pull(number);

  await work.approve();
  await expect.poll(pull, PATIENT).toMatchObject({ queued: true });
  await repository.review(number, { verdict: 'request_changes', body: 'Wait' });
  await work.reaches('review', 2);
  expect(pull()).toMatchObject({ state: 'open', queued: false });

  Object.assign(pull(), { queued: true, autoMerge: true });
  await cpa('task', 'cancel', (await work.task()).publicId);
  await expect.poll(pull, PATIENT).toMatchObject({ state: 'closed', queued: false, autoMerge: false });
});

test("a listed bot's requests are capped as CI's are, and the last outlasts a close and a reopening", async () => {
  const bot = 'runner-app[bot]';
  const { repository, start, issue, says, polls } = await team(
    site,
    {},
    { CONTROL_PLANE_FORGE_USERS: `maintainer,${bot}` },
  );
  await start();
  const work = await issue('Never good enough');
  const { number } = await work.pull();
  for (const turns of [1, 2, 3, 4]) {
    await work.reaches('review', turns);
    await repository.review(number, { verdict: 'request_changes', body: `Remark ${turns}` }, bot);
  }
  await says(pullAt(number), /is blocked[^]*3 attempts that no person asked for/);
  await repository.comment(pullAt(number), `@${site.bot} again`, bot);
  await polls(3);
  await work.reaches('blocked', 4);
  await repository.close(pullAt(number));
  await work.reaches('cancelled', 4);
  await repository.reopen(pullAt(number));
  await work.reaches('review', 5);
  expect(work.prompt()).toContain('Remark 4');
});

test('issues that wait at the first start each get their repository, and an agent that has it', async () => {
  const { folder, repository: first, start, follow, api } = await team(site);
  const [second, third] = [await site.createRepository(), await site.createRepository()];
  const agents = Object.entries({ narrow: { workingCopy: { repository: third.url } }, broad: {} }).flatMap(
    ([key, more]) => {
      const spec = { displayName: key, executor: { kind: 'scripted' }, ...more };
      const file = join(folder, `${key}.yaml`);
      writeFileSync(file, JSON.stringify({ apiVersion: 'taimen.ai/v1', kind: 'Agent', key, spec }));
      return ['--agent', file];
    },
  );
  const repositories = Object.entries({ First: first, Second: second, Third: third });
  for (const [title, repository] of repositories)
    await repository.label((await repository.openIssue(title, 'Please.')).number, 'agent');
  await start(['up', ...agents, '--repo', first.url, '--repo', second.url]);

  const routes = [];
  for (const [title, repository] of repositories) {
    const work = follow(title);
    await work.reaches('review', 1);
    await expect.poll(() => repository.pullRequests(), PATIENT).toMatchObject([{ title }]);
    routes.push(await api(`/ext/tasks/${(await work.task()).id}/routing`));
  }
  expect(routes.map(({ agent }) => agent)).toEqual(['broad', 'broad', 'narrow']);
});
