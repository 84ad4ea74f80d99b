import { createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { PortabilityModule } from '../../../src/modules/portability/portability.module.js';
import { Redactor } from '../../../src/modules/portability/redactor.js';
import { Secrets } from '../../../src/modules/portability/secrets.js';
import { asRepository } from '../../../src/modules/server/console/console.module.js';
import { FollowedRepositories } from '../../../src/modules/server/forge/followed-repositories.js';
import { jobKind } from '../../../src/modules/server/forge/forge-jobs.js';
import { ForgeLoopModule } from '../../../src/modules/server/forge/forge-loop.module.js';
import { textDigest } from '../../../src/modules/server/forge/issues/issue-tasks.js';
import { newLink } from '../../../src/modules/server/forge/links.js';
import { Poller } from '../../../src/modules/server/forge/polling/poller.js';
import { writeStatus } from '../../../src/modules/server/forge/status-comment.js';
import { ciOf } from '../../../src/modules/server/forge/sync/ci.js';
import { statusOf } from '../../../src/modules/server/forge/text/status-text.js';
import { OutboxWorker } from '../../../src/modules/server/outbox/outbox-worker.js';
import { TaskEditor } from '../../../src/modules/server/tasks/task-editor.js';
import { startGitHub } from '../../support/forges/github.js';
import { startPostgres } from '../../support/postgres.js';
import { git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { startServer } from '../../support/server.js';
import { issueAt } from './support.js';

let site: Awaited<ReturnType<typeof startGitHub>>;
beforeAll(async () => void (site = await startGitHub()));
afterEach(() => {
  site.front.fault = undefined;
  expect(site.violations).toEqual([]);
});
afterAll(() => site.stop());

/** A server with no runner, whose clock the test moves. */
async function serve(repositories, env = {}, folder?: string) {
  const server = await startServer({
    folder,
    env: {
      FORGE_TOKEN: site.token,
      CONTROL_PLANE_PULL_REQUESTS: 'on',
      CONTROL_PLANE_ISSUE_LABEL: 'agent',
      ...env,
    },
    imports: [
      PortabilityModule.forRoot(new Redactor(new Secrets())),
      ForgeLoopModule.forRoot({
        repositories: repositories.map(({ url }) => asRepository(url)),
        polls: true,
      }),
    ],
  });
  async function poll(seconds = 30) {
    await server.advance(seconds, { sweep: false });
    // The first call of each may only join one that was under way.
    for (let count = 0; count < 2; count++) await server.app.get(Poller).tick();
    for (let count = 0; count < 2; count++) await server.app.get(OutboxWorker).sendDue();
  }
  const titles = async () => (await server.operator.tasks.list({})).items.map(({ title }) => title).sort();
  return { ...server, poll, titles };
}

async function labelled(repository, title: string, by = 'maintainer') {
  const { number } = await repository.openIssue(title, 'Please.', 'stranger');
  await repository.label(number, 'agent', by);
  return number;
}

const lists = () => site.front.requests.filter(({ path }) => path.includes('labels=')).length;

test('refuses, with the cause, a label by a stranger, a bot or an unknown account, and an edit after the label', async () => {
  const repository = await site.createRepository();
  const numbers = [
    await labelled(repository, 'Stranger', 'stranger'),
    await labelled(repository, 'Bot', 'runner-app[bot]'),
    await labelled(repository, 'Unknown account', 'Copilot'),
    await labelled(repository, 'Edited'),
  ];
  await repository.editIssue(numbers[3], { body: 'Something else.' }, 'stranger');
  const { poll, titles } = await serve([repository]);
  const said = async (number) => (await repository.comments(issueAt(number))).map(({ body }) => body);
  await poll();
  await poll();
  expect(await titles()).toEqual([]);
  expect(await Promise.all(numbers.map(said))).toEqual(
    ['stranger added', 'runner-app[bot] added', 'Copilot added', 'stranger changed'].map((cause) => [
      expect.stringContaining(cause),
    ]),
  );

  await repository.unlabel(numbers[0], 'agent');
  await poll();
  await repository.label(numbers[0], 'agent');
  await poll();
  expect([await titles(), await said(numbers[0])]).toEqual([
    ['Stranger'],
    [expect.stringContaining('is queued')],
  ]);
});

test.each([
  ['the issue', /\/issues\/\d+$/],
  ["the labeller's permission", /\/permission$/],
])('loses no issue to an outage that answers 404, and starts when %s is asked for', async (_what, call) => {
  const repository = await site.createRepository();
  await labelled(repository, 'Patient');
  let isDown = false;
  site.front.fault = ({ path }) => {
    isDown ||= call.test(path);
    return isDown ? { status: 404 } : undefined;
  };
  const { poll, titles } = await serve([repository]);
  for (let count = 0; count < 3; count++) await poll(400);
  expect([isDown, await titles()]).toEqual([true, []]);
  site.front.fault = undefined;
  await poll(400);
  expect(await titles()).toEqual(['Patient']);
});

test('hears listed accounts alone, bots too, in each of several repositories', async () => {
  const [one, other] = [await site.createRepository(), await site.createRepository()];
  await labelled(one, 'One', 'runner-app[bot]');
  await labelled(other, 'Other', 'stranger');
  await labelled(other, 'Unlisted');
  const { poll, titles } = await serve([one, other], {
    CONTROL_PLANE_FORGE_USERS: 'Runner-App[bot], @stranger',
  });
  await poll();
  expect(await titles()).toEqual(['One', 'Other']);
});

test("renews an App's expired token, and asks for a writer's permission, not their association", async () => {
  const repository = await site.createRepository();
  const keyFile = join(scratch(), 'app.pem');
  writeFileSync(keyFile, site.app.privateKey);
  site.app.tokenSeconds = 1;
  const app = {
    FORGE_TOKEN: undefined,
    CONTROL_PLANE_GITHUB_APP_ID: site.app.id,
    CONTROL_PLANE_GITHUB_APP_KEY_FILE: keyFile,
  };
  const { poll, titles } = await serve([repository], app);
  await poll();
  const issued = [...site.tokens.keys()].filter((token) => token !== site.token);
  for (const token of issued) site.tokens.delete(token);
  const number = await labelled(repository, 'Later');
  await poll();
  expect([issued.length > 0, await titles()]).toEqual([true, ['Later']]);
  expect(await repository.comments(issueAt(number))).toMatchObject([{ login: 'runner-app[bot]' }]);
  expect(site.front.requests.map(({ path }) => path).join()).toContain(
    '/collaborators/maintainer/permission',
  );
});

test('two servers poll as one, and both obey a rate limit that one has met', async () => {
  const repository = await site.createRepository();
  await labelled(repository, 'Once');
  const postgres = await startPostgres();
  onTestFinished(postgres.close);
  const database = await postgres.newDatabase();
  const [one, other] = [await serve([repository], database), await serve([repository], database)];
  const both = () => Promise.all([one.poll(), other.poll()]);
  await both();
  const before = lists();
  for (let count = 0; count < 3; count++) await both();
  expect([lists() - before, await one.titles()]).toEqual([3, ['Once']]);

  site.front.fault = () => ({ status: 429, headers: { 'retry-after': '3000' } });
  await both();
  const { length } = site.front.requests;
  for (let count = 0; count < 3; count++) await both();
  expect(site.front.requests).toHaveLength(length);
  expect(await other.operator.ext('GET', '/tasks/TASK-000001/forge')).toMatchObject({
    wait: expect.stringContaining('rate limit'),
  });
});

test('a signed delivery starts a poll, and any other is refused', async () => {
  const repository = await site.createRepository();
  const secret = 'a-secret-for-this-test';
  const { url, poll, titles } = await serve([repository], {
    CONTROL_PLANE_FORGE_POLL: '3600',
    CONTROL_PLANE_FORGE_WEBHOOK_SECRET: secret,
  });
  const deliver = async (key: string, body = '{ "action": "labeled" }') => {
    const signature = `sha256=${createHmac('sha256', key).update(body).digest('hex')}`;
    const headers = { 'content-type': 'application/json', 'x-hub-signature-256': signature };
    return (await fetch(`${url}/webhooks/forge`, { method: 'POST', headers, body })).status;
  };
  await poll();
  await labelled(repository, 'Woken');
  expect(await deliver('another')).toBe(401);
  await poll();
  expect(await titles()).toEqual([]);
  expect(await deliver(secret)).toBe(202);
  await poll();
  expect(await titles()).toEqual(['Woken']);
});

test("an idle hour with 200 issues and pull requests takes under a tenth of GitHub's limit", async () => {
  const repository: any = await site.createRepository();
  const head = repository.tip('main');
  git(repository.bare, 'branch', 'work', head);
  for (let count = 0; count < 200; count++) await labelled(repository, `Issue ${count}`);
  const first = repository.addPull('runner', {
    title: 'Work',
    body: '',
    branch: 'work',
    base: 'main',
    draft: false,
  });
  for (let count = 1; count < 200; count++)
    repository.pulls.push({ ...first, number: first.number + count, comments: [] });
  repository.followPushes = () => undefined;

  // Running 200 tasks would take minutes, so a first server only writes down what they would have left.
  const seeding = await serve([repository], { CONTROL_PLANE_ISSUE_LABEL: 'agent' });
  const [{ key }] = seeding.app.get(FollowedRepositories).all();
  seeding.app.get(OutboxWorker).handle(jobKind(key), async () => undefined);
  await seeding.database.transact(async (uow) => {
    for (const [place, issue] of repository.issues.entries()) {
      const task = await seeding.app.get(TaskEditor).create(uow, { title: issue.title });
      const { number } = repository.pulls[place];
      const link = await uow.forgeLinks.insert({
        ...newLink(task, key),
        issue: {
          number: issue.number,
          url: '',
          label: 'agent',
          digest: textDigest(issue),
          edited: false,
          withdrawn: false,
        },
        pullRequest: {
          number,
          url: `${site.front.url}/${repository.path}/pull/${number}`,
          state: 'open',
          head,
          base: 'main',
          draft: false,
        },
        ci: ciOf(newLink(task, key), head, [], uow.now),
      });
      await uow.issueClaims.insert({ id: `${key}#${issue.number}`, labellingId: null, taskId: task.id });
      for (const item of [issue, repository.pulls[place]]) {
        const calls = { addComment: (_thread, body) => repository.addComment(item, body, site.bot) };
        await writeStatus({ calls, confirm() {} } as any, issueAt(0), [], await statusOf(uow, task, link));
      }
    }
  });
  for (let count = 0; count < 3; count++) await seeding.poll(400);
  await seeding.close();

  const { poll } = await serve([repository], {}, seeding.folder);
  await poll(1300);
  site.front.requests.length = 0;
  for (let count = 0; count < 120; count++) await poll();
  const { requests } = site.front;
  const charged = requests.filter(({ status }) => status !== 304);
  console.info(`Requests in an idle hour: ${requests.length}, of which ${charged.length} were no 304`);
  expect([lists(), requests.filter(({ method }) => method !== 'GET')]).toEqual([240, []]);
  expect(requests.length).toBeLessThan(500);
});
