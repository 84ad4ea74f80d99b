import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stateOf } from '../../../src/modules/protocol/task-state.js';
import { FORGES } from '../../support/forges/index.js';
import { git } from '../../support/repositories.js';
import { startScriptedModel } from '../../support/scripted-model.js';
import { AGENT_CLIS } from '../../support/agent-clis.js';
import { pullAt, team } from './support.js';

test('Claude Code takes an issue on Gitea to a squash merge, with the daemon killed along the way', async () => {
  const [site, model] = await Promise.all([FORGES.gitea(), startScriptedModel()]);
  onTestFinished(() => (model.stop(), site.stop()));
  const { folder, repository, start, issue, says, cpa, tasks, daemon, botComments } = await team(site, {
    ci: true,
  });
  await repository.protect({ approvals: 1, check: 'test' });
  const up = () =>
    start(['up', '--repo', repository.url, '--pull-requests', '--issue-label', 'agent'], {
      CONTROL_PLANE_PULL_REQUESTS: undefined,
      CONTROL_PLANE_ISSUE_LABEL: undefined,
      ...AGENT_CLIS['claude-code'](model.url, join(folder, 'home')),
      CONTROL_PLANE_AGENT_ADAPTER: 'claude-code',
      CONTROL_PLANE_MERGE_METHOD: 'squash',
    });
  /** Kills the daemon once the forge has carried out that call, so that its answer is lost too. */
  async function killedAt(call: RegExp, cause: () => Promise<unknown>) {
    let seen;
    site.front.fault = (request) => {
      if (seen) return { status: 503 };
      if (call.test(`${request.method} ${request.path}`)) return ((seen = request), 'lose');
    };
    await cause();
    await expect.poll(() => seen?.status).toBeLessThan(300);
    await daemon().stop('SIGKILL');
    site.front.fault = undefined;
    await up();
  }
  const told = () => model.requests[0].text;
  const headAfter = async (earlier: string) => {
    await expect.poll(async () => (await work.pulls())[0].head, { interval: 400 }).not.toBe(earlier);
    await expect.poll(async () => stateOf(await work.task()), { interval: 400 }).toBe('review');
    return (await work.pull()).head;
  };

  model.script({ say: 'Which greeting do you want?' });
  const work = await issue('Greet the reader');
  await up();
  await says(work.place, /waits for an answer[^]*Which greeting do you want\?/);

  model.script({ shell: 'echo Hi > greeting.txt' }, { say: 'Added a greeting.' });
  await killedAt(/^POST \S*\/pulls$/, () => repository.comment(work.place, 'A short one.'));
  const pull = await work.pull();
  expect(told()).toContain('A short one.');
  await repository.runJob(pull.head, { passed: true, log: 'ok' });

  await daemon().stop('SIGKILL');
  model.script({ shell: 'echo Hello > greeting.txt' }, { say: 'Made it formal.' });
  const inline = [{ path: 'greeting.txt', line: 1, body: 'Too casual.' }];
  await repository.review(
    pull.number,
    { verdict: 'request_changes', body: 'One thing.', inline },
    'reviewer',
  );
  await up();
  const second = await headAfter(pull.head);
  expect(told()).toMatch(/One thing\.[^]*On greeting\.txt:1[^]*\+Hi[^]*Too casual\./);

  model.script({ shell: 'echo Hello. > greeting.txt' }, { say: 'Added the full stop.' });
  await repository.runJob(second, { passed: false, log: 'greeting.txt: a full stop is missing' });
  const third = await headAfter(second);
  expect(told()).toContain('a full stop is missing');

  expect((await cpa('task', 'approve', 'TASK-000001')).exitCode).toBe(0);
  await says(pullAt(pull.number), /does not merge it yet/);
  await repository.runJob(third, { passed: true, log: 'ok' });
  await repository.review(pull.number, { verdict: 'approve' }, 'reviewer');
  await says(work.place, /is done/);
  await expect.poll(() => repository.tip(pull.branch), { interval: 400 }).toBe(null);

  git(repository.checkout, 'pull', '-q', 'origin', 'main');
  expect(git(repository.checkout, 'log', '--format=%s').split('\n')).toEqual([
    'Greet the reader',
    expect.any(String),
  ]);
  expect(git(repository.checkout, 'show', 'HEAD:greeting.txt')).toBe('Hello.');
  expect(await repository.isOpen(work.number)).toBe(false);
  expect(
    [await tasks(), await repository.pullRequests(), await botComments(pullAt(pull.number))].map(
      ({ length }) => length,
    ),
  ).toEqual([1, 1, 1]);
  expect((await work.pulls())[0].body).toMatch(
    /Added a greeting[^]*Made it formal[^]*Added the full stop[^]*Cost: \$/,
  );
});
