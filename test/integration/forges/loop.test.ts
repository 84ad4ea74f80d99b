import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { FORGES, type TestForge } from '../../support/forges/index.js';
import { feedbackStories, issueStories, textStories } from './stories.js';
import { pullAt, team, together } from './support.js';

const TEMPLATES = {
  gitea: '.gitea/PULL_REQUEST_TEMPLATE.md',
  github: '.github/pull_request_template.md',
  gitlab: '.gitlab/merge_request_templates/Default.md',
};

describe.each(['gitea', 'github', 'gitlab'] as const)('%s', (kind) => {
  let site: TestForge;
  beforeAll(async () => void (site = await FORGES[kind]()));
  afterAll(() => site.stop());

  test('takes issues in and gives pull requests out', async () => {
    const files = {
      [TEMPLATES[kind]]: '## Summary\n\n## Checklist\n\n- [ ] Tested\n',
      '.agents/runner.yaml': 'version: 1\nchecks:\n  - name: whole\n    run: test ! -e broken\n',
    };
    const people = await team(site, { files });
    await people.start();
    await together({ ...issueStories(site, people), ...textStories(site, people) });
  });

  test('brings feedback back, and merges by the rules of a protected branch', async () => {
    const people = await team(site);
    await people.repository.protect({ approvals: 1 });
    await people.start();
    await together(feedbackStories(site, people));
  });

  test('makes nothing twice and loses nothing when answers are lost and the forge is down', async () => {
    const { repository, start, issue, says, tasks, daemon } = await team(site, { ci: true });
    const lost = new Set();
    site.front.fault = ({ method, path }) => {
      if (
        method === 'GET' ||
        !path.startsWith('/api/') ||
        path.endsWith('graphql') ||
        lost.has(method + path)
      )
        return;
      lost.add(method + path);
      return 'lose';
    };
    const work = await issue('Fragile');
    await start();
    const { number, head } = await work.pull();
    await says(work.place, /ready for review/);

    const losing = site.front.fault;
    site.front.fault = () => ({ status: 404 });
    await expect.poll(async () => (await work.standing()).wait).toContain('404');
    site.front.fault = () => ({ status: 503 });
    await repository.comment(pullAt(number), `@${site.bot} said in the outage`);
    await repository.runJob(head, { passed: false, log: `\u001b[31mexpected 2\u001b[0m with ${site.token}` });
    await expect.poll(async () => (await work.standing()).wait).toContain('503');
    await work.reaches('review', 1);
    site.front.fault = losing;
    await work.reaches('review', 2);
    expect(work.prompt()).toMatch(/said in the outage[^]*expected 2 with <redacted>/);

    await work.pull();
    await work.approve();
    await work.reaches('done', 2);
    await says(work.place, /is done/);
    expect([(await tasks()).length, (await repository.pullRequests()).length]).toEqual([1, 1]);
    expect([...lost].join(' ')).toMatch(/POST\S*(pulls|merge_requests) [^]*merge\b/);
    expect((await daemon().stop()).exitCode).toBe(0);
  });
});
