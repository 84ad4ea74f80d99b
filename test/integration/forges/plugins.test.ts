import { createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { checkForge, type People } from '../../../src/conformance.js';
import { FORGES, type TestForge, type TestRepository } from '../../support/forges/index.js';
import { openForges } from '../../support/forges/open.js';
import { git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

const TEMPLATES = {
  gitea: '.gitea/PULL_REQUEST_TEMPLATE.md',
  github: '.github/pull_request_template.md',
  gitlab: '.gitlab/merge_request_templates/Default.md',
};

function push(repository: TestRepository, branch: string, path: string) {
  git(repository.checkout, 'switch', '-q', ...(repository.tip(branch) ? [branch] : ['-c', branch, 'main']));
  return repository.commit({ [path]: 'one line\n' });
}

const peopleOn = (repository: TestRepository): People => ({
  async openIssue({ title, body, label }) {
    const { number } = await repository.openIssue(title, body);
    if (label) await repository.label(number, label);
    return number;
  },
  commentAsStranger: (number, body) => repository.comment({ kind: 'issue', number }, body, 'stranger'),
  push: async (branch, path) => push(repository, branch, path),
  requestChanges: (number, { body, path, inline }) =>
    repository.review(number, {
      verdict: 'request_changes',
      body,
      inline: [{ path, line: 1, body: inline }],
    }),
  report: (commit, name, passed) => repository.setStatus(commit, name, passed ? 'success' : 'failure'),
});

describe.each(['gitea', 'github', 'gitlab'] as const)('%s', (kind) => {
  let site: TestForge;
  beforeAll(async () => void (site = await FORGES[kind]()));
  afterAll(async () => {
    await site.stop();
    expect(site.violations).toEqual([]);
  });
  const open = async ({ url }: TestRepository) =>
    (await openForges({ FORGE_TOKEN: site.token })).forges.open(url);

  test("passes the conformance kit on someone else's repository", async () => {
    const repository = await site.createRepository({ owner: 'maintainer' });
    const options = { forge: kind, repository: repository.url, environment: { FORGE_TOKEN: site.token } };
    expect((await checkForge({ ...options, people: peopleOn(repository) })).passed).toHaveLength(8);
  });

  test('is recognised with no setting, and tells of the template, the protection, a log and an unmet rule', async () => {
    const there = await site.createRepository({ ci: true, files: { [TEMPLATES[kind]]: '## Why\n' } });
    const { forge, repository } = await open(there);
    expect(forge.name).toBe(kind);
    expect(await repository.pullRequestTemplate()).toBe('## Why\n');
    expect(await repository.isProtected('main')).toBe(false);
    await there.protect({ approvals: 1 });
    expect(await repository.isProtected('main')).toBe(true);

    const commit = push(there, 'task/T-1', 'a.txt');
    const pullRequest = await repository.pullRequest(await there.openPullRequest('task/T-1', 'Add a'));
    await there.runJob(commit, { passed: false, log: `${'noise\n'.repeat(100)}expected 1, got 2` });
    const [check, ...others] = await repository.checks(pullRequest);
    expect([check.state, others]).toEqual(['failed', []]);
    expect(await repository.checkLog(check)).toContain('expected 1, got 2');

    const merge = () =>
      repository.merge(pullRequest.number, { commit, method: 'merge', title: 'Add a', message: '' });
    await expect.poll(merge).toEqual({ status: 'blocked', reason: expect.stringMatching(/approv/i) });
    await there.review(pullRequest.number, { verdict: 'approve' }, 'reviewer');
    expect(await merge()).toEqual({ status: 'merged' });
  });

  test("stops a person's auto-merge, and does nothing where there is none", async () => {
    const there = await site.createRepository({ owner: 'maintainer' });
    const { repository } = await open(there);
    await there.protect({ approvals: 1 });
    push(there, 'task/T-1', 'a.txt');
    const number = await there.openPullRequest('task/T-1', 'Add a');
    await repository.cancelMerge(number);
    expect(await repository.pullRequest(number)).toMatchObject({ state: 'open', draft: false });

    if (kind !== 'gitea') {
      there.pull(number).autoMerge = true;
      await repository.cancelMerge(number);
      return expect(there.pull(number).autoMerge).toBe(false);
    }
    const merge = `/repos${new URL(there.url).pathname.replace(/\.git$/, '')}/pulls/${number}/merge`;
    const schedule = () =>
      site.gitea.as('maintainer')(merge, { Do: 'merge', merge_when_checks_succeed: true });
    // Gitea refuses while it still looks for conflicts.
    await vi.waitFor(schedule, { timeout: 60_000, interval: 100 });
    await expect(schedule()).rejects.toThrow('409');
    await repository.cancelMerge(number);
    await expect(schedule()).resolves.toBeUndefined();

    site.front.fault = ({ method }) => (method === 'DELETE' ? { status: 403 } : undefined);
    await repository.cancelMerge(number).finally(() => (site.front.fault = undefined));
    expect(await repository.pullRequest(number)).toMatchObject({ state: 'open', draft: true });
  });

  test('says who edited an issue, and has no template where there is none', async () => {
    const there = await site.createRepository();
    const { repository } = await open(there);
    const { number } = await there.openIssue('Old', 'Text', 'stranger');
    await there.editIssue(number, { title: 'New' }, 'stranger');
    expect((await repository.lastEdit(number))?.user.login).toBe('stranger');
    expect(await repository.pullRequestTemplate()).toBeNull();
  });

  if (kind === 'gitea')
    test('finds an issue by either of two labels of one name, and sees an edit that leaves no event', async () => {
      const there = await site.createRepository();
      const { repository } = await open(there);
      const { number } = await there.openIssue('Title', 'Old', 'stranger');
      await there.label(number, 'agent');
      const labels = `/repos${new URL(there.url).pathname.replace(/\.git$/, '')}/labels`;
      await site.gitea.as('maintainer')(labels, { name: 'agent', color: '#000000' });
      expect(await repository.labelledIssues('agent')).toMatchObject([{ number }]);

      expect(await repository.lastEdit(number)).toBeNull();
      // An edit in the first two seconds cannot be told from the label itself.
      const editor = async () => {
        await there.editIssue(number, { body: `New ${Date.now()}` }, 'stranger');
        return (await repository.lastEdit(number))?.user.login;
      };
      await expect.poll(editor, { interval: 1000 }).toBe('stranger');
      await there.comment({ kind: 'issue', number }, 'Thanks!', 'stranger');
      expect((await repository.lastEdit(number))?.user.login).toBe('stranger');
    });

  test('lists more issues than a page holds', async () => {
    const there = await site.createRepository();
    const count = kind === 'gitea' ? 51 : 101;
    for (let made = 0; made < count; made++)
      await there.label((await there.openIssue('Work', '')).number, 'agent');
    expect(await (await open(there)).repository.labelledIssues('agent')).toHaveLength(count);
  });

  test('knows a webhook by its secret', async () => {
    const { forge } = await open(await site.createRepository());
    const body = Buffer.from('{"action":"opened"}');
    const signed = (secret: string) => {
      const signature = createHmac('sha256', secret).update(body).digest('hex');
      return {
        'x-hub-signature-256': `sha256=${signature}`,
        'x-gitea-signature': signature,
        'x-gitlab-token': secret,
      };
    };
    const verdicts = [signed('right'), signed('wrong'), {}].map((headers) =>
      forge.verifyWebhook!({ headers, body }, 'right'),
    );
    expect(verdicts).toEqual([true, false, false]);
  });

  test('names a wrong token as the cause', async () => {
    const { forges } = await openForges({ FORGE_TOKEN: 'a-token-that-nobody-issued' });
    const self = forges.open((await site.createRepository()).url).then(({ repository }) => repository.self());
    await expect(self).rejects.toMatchObject({ kind: 'credentials' });
  });
});

describe('GitHub alone', () => {
  let site: Awaited<ReturnType<typeof FORGES.github>>;
  beforeAll(async () => void (site = await FORGES.github()));
  afterAll(async () => {
    await site.stop();
    expect(site.violations).toEqual([]);
  });

  test("an App's token serves the API and git, is a held value, and is renewed before it expires", async () => {
    const keyFile = join(scratch(), 'app.pem');
    writeFileSync(keyFile, site.app.privateKey);
    const { forges, gitToken, secrets } = await openForges({
      CONTROL_PLANE_GITHUB_APP_ID: site.app.id,
      CONTROL_PLANE_GITHUB_APP_KEY_FILE: keyFile,
    });
    const { repository } = await forges.open((await site.createRepository()).url);
    site.app.tokenSeconds = 60;
    const short = await gitToken.current();
    site.app.tokenSeconds = 3600;
    const long = await gitToken.current();
    expect([site.tokens.get(short!), site.tokens.get(long!)]).toEqual(['runner-app[bot]', 'runner-app[bot]']);
    expect(long).not.toBe(short);
    expect(await repository.self()).toMatchObject({ login: 'runner-app[bot]', bot: true });
    expect((await repository.access()).problems).toEqual([]);
    expect(await gitToken.current()).toBe(long);
    expect(secrets.mask(`${short} ${long}`)).not.toContain('made-up');
  });

  test('a fine-grained token reads jobs through Actions, an edit of the text is seen, and a merge queue is joined', async () => {
    const there = await site.createRepository();
    const { repository } = await (await openForges({ FORGE_TOKEN: site.token })).forges.open(there.url);
    const commit = push(there, 'task/T-1', 'a.txt');
    const pullRequest = await repository.pullRequest(await there.openPullRequest('task/T-1', 'Add a'));
    await there.runJob(commit, { passed: false, log: 'it broke' });
    site.front.fault = ({ path }) =>
      path.includes('/check-runs')
        ? { status: 403, body: { message: 'Resource not accessible by personal access token' } }
        : undefined;
    const [check] = await repository.checks(pullRequest);
    expect(await repository.checkLog(check)).toBe('it broke');

    const { number } = await there.openIssue('Title', 'Old', 'stranger');
    await there.editIssue(number, { body: 'New' }, 'stranger');
    expect((await repository.lastEdit(number))?.user).toEqual((await repository.issue(number)).author);

    there.mergeQueue = true;
    expect(
      await repository.merge(pullRequest.number, { commit, method: 'merge', title: 'Add a', message: '' }),
    ).toEqual({ status: 'queued' });
  });
});
