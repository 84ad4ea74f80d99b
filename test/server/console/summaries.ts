import { expect, it } from 'vitest';
import { Clock } from '../../../src/modules/server/clock.js';
import { description } from '../../support/descriptions.js';
import type { startConsole } from './console-server.js';

const titles = ({ items }) => items.map(({ title }) => title);

/** Each database runs these. */
export function summaryTests(open: () => ReturnType<typeof startConsole>) {
  it('lists what needs a person first, and the queue in the order in which it is taken', async () => {
    const { read, add, start, postCommit, operator, runner } = await open();
    await add('later');
    await add('urgent', { priority: 'critical' });
    await add('blocked', { status: 'blocked' });
    await start(await add('running'));
    await operator.ext('POST', `/tasks/${(await add('cancelled')).id}:cancel`);
    await runner.runs.succeed((await start(await add('done', { typeKey: undefined, acceptance: [] }))).id);
    for (const title of ['merging', 'review']) {
      const run = await start(await add(title));
      await postCommit(run, {});
      await runner.runs.succeed(run.id);
    }
    await operator.approvals.approve((await operator.approvals.list()).items[1].id);

    const list = await read('tasks');
    expect(titles(list)).toEqual([
      'review',
      'blocked',
      'merging',
      'running',
      'urgent',
      'later',
      'done',
      'cancelled',
    ]);
    expect(list.counts).toEqual({ review: 1, blocked: 1, running: 2, queued: 2, done: 1, cancelled: 1 });
    expect(list.items.map(({ run }) => run?.status).slice(0, 4)).toEqual([
      'succeeded',
      undefined,
      'succeeded',
      'running',
    ]);
    expect(titles(await read('tasks', { states: 'done,blocked' }))).toEqual(['blocked', 'done']);
    expect((await read('overview')).needsPerson).toBe(2);
    await expect(read('tasks', { states: 'lost' })).rejects.toThrow('must be a list of review');
  });

  it('pages across states without losing or repeating a task', async () => {
    const { read, add } = await open();
    for (let number = 0; number < 105; number++)
      await add(`${number}`, number % 15 ? {} : { status: 'blocked' });
    const pages = await Promise.all([1, 2, 3, 4].map((page) => read('tasks', { page })));
    expect(pages.map(({ items }) => items.length)).toEqual([50, 50, 5, 0]);
    expect(new Set(pages.flatMap(titles)).size).toBe(105);
  });

  it('searches for every word, as plain text in any case', async () => {
    const { read, add } = await open();
    const { publicId } = await add('Raise it by 50%!', { description: 'Überall' });
    await add("Raise it by 500, don't ask");
    const found = async (q) => titles(await read('tasks', { q }));
    for (const q of ['50%', '%!', 'üBERALL raise', publicId])
      expect(await found(q), q).toEqual(['Raise it by 50%!']);
    await add('Long', { description: `${'Words. '.repeat(1000)}Zanzibar` });
    for (const q of ['zanzibar', '#3', 'task-3', 'task/TASK-000003'])
      expect(await found(q), q).toEqual(['Long']);
    expect(await found("don't")).toHaveLength(1);
    expect(await found('5_0')).toEqual([]);
    expect((await read('tasks', { q: '500' })).counts.queued).toBe(1);
  });

  it('shows the commit under review, whatever is posted after it', async () => {
    const { read, add, start, postCommit, runner } = await open();
    const task = await add('Change');
    const run = await start(task);
    await runner.artifacts.create({
      type: 'report',
      name: 'r',
      task: task.id,
      runId: run.id,
      content: { summary: 'Did it' },
    });
    const reviewed = await postCommit(run, {});
    await runner.runs.succeed(run.id);
    await postCommit(run, { commit: 'b'.repeat(40) });

    expect(await read(`tasks/${task.publicId}`)).toMatchObject({
      state: 'review',
      review: { commit: { id: reviewed.id } },
    });
    expect(await read(`runs/${run.id}`)).toMatchObject({
      summary: 'Did it',
      commitId: reviewed.id,
      step: null,
    });
  });

  it('follows actions: the new ones, and those that were open', async () => {
    const { read, add, start, runner } = await open();
    const { id } = await start(await add('Change'));
    await runner.runs.action(id, { action: 'first' });
    const slow = await runner.runs.action(id, { action: 'slow', status: 'started' });
    const { after, items } = await read(`runs/${id}/actions`);
    expect(items).toMatchObject([{ action: 'first' }, { status: 'started' }]);
    expect(await read(`runs/${id}/actions`, { after })).toEqual({ items: [], after, more: false });

    await runner.runs.finishAction(id, slow.id, { status: 'failed' });
    await runner.runs.action(id, { action: 'last' });
    const update = await read(`runs/${id}/actions`, { after, open: [slow.id] });
    expect(update.items).toMatchObject([{ action: 'slow', status: 'failed' }, { action: 'last' }]);
  });

  it('shows a runner with its step, then as silent, then no more', async () => {
    const { read, add, start, runner, advance } = await open();
    const run = await start(await add('Change'));
    expect(await read('runners')).toMatchObject([
      { name: 'test-runner', status: null, runs: [{ step: null }] },
    ]);
    await runner.ext('PUT', `/runners/${run.sessionId}`, {
      name: 'builder',
      runs: [null, { runId: run.id, step: 'check' }],
    });
    expect(await read('runners')).toMatchObject([
      { name: 'builder', silent: false, runs: [{ title: 'Change', step: 'check' }] },
    ]);
    expect((await read(`runs/${run.id}`)).step).toBe('check');
    await advance(60);
    expect(await read('runners')).toMatchObject([{ silent: true }]);
    await advance(300, { sweep: false });
    expect(await read('runners')).toEqual([]);
  });

  it('tells runners of one machine apart, warns once they are silent, and ends a cancelled run of theirs', async () => {
    const { read, add, start, runner, operator, advance } = await open();
    const runs = [await start(await add('Cancelled')), await start(await add('Kept'))];
    const report = (pid) => runner.ext('PUT', `/runners/${runs[pid].sessionId}`, { name: 'vm', pid });
    await Promise.all([0, 1].map(report));
    expect((await read('runners')).map(({ name }) => name)).toEqual(['vm · process 0', 'vm · process 1']);
    await operator.ext('POST', `/tasks/${runs[0].taskId}:cancel`);
    const statuses = () => Promise.all(runs.map(async ({ id }) => (await operator.runs.get(id)).status));
    await advance(70, { sweep: false });
    await Promise.all([0, 1].map(report));
    await advance(1);
    expect(await statuses()).toEqual(['running', 'running']);

    await advance(50);
    expect((await read('overview')).obstacle).toContain('stopped reporting');
    expect(await statuses()).toEqual(['cancelled', 'running']);
    await add('Queued');
    const waits = (await read('tasks', { states: 'running,queued' })).items.map(({ wait }) => wait);
    expect(waits).toEqual(Array(2).fill(expect.stringContaining('stopped reporting')));
  });

  it('finds a reason to wait at the far end of a long queue', async () => {
    const { read, add, operator } = await open();
    for (let count = 0; count < 55; count++) await add('ordinary');
    const first = await add('first');
    const last = await operator.ext('POST', '/tasks', { title: 'last', priority: 'low', after: [first.id] });
    await operator.ext('POST', `/tasks/${first.id}:cancel`);
    const { moving, items } = await read('waits');
    expect([moving, items.map(({ code }) => code)]).toEqual([
      56,
      [...Array(5).fill('no_runner'), 'predecessor_cancelled'],
    ]);
    expect(items[5].publicId).toBe(last.publicId);
  });

  it('shares the survey of a very long queue for a moment', async () => {
    const { read, add, app } = await open();
    let now = Date.now();
    app.get(Clock).now = () => new Date(now);
    for (let count = 0; count < 501; count++) await add('ordinary');
    expect((await read('waits')).moving).toBe(501);
    await add('one more');
    expect((await read('waits')).moving).toBe(501);
    now += 2000;
    expect((await read('waits')).moving).toBe(502);
  });

  it('names the obstacle only while no runner is ready', async () => {
    const { read, runner } = await open();
    expect(await read('overview')).toMatchObject({ runners: 0, obstacle: null });
    const { id } = await runner.sessions.open({ clientName: 'first' });
    const checks = { lock: { ready: true }, adapter: { ready: false, cause: 'Log in again.' } };
    await runner.ext('PUT', `/runners/${id}`, { ready: false, checks });
    expect(await read('overview')).toMatchObject({ runners: 1, obstacle: 'Log in again.' });
    await runner.sessions.open({ clientName: 'second' });
    expect(await read('overview')).toMatchObject({ runners: 2, obstacle: null });
  });

  it("sums up runs and cost by the reader's days", async () => {
    const { read, add, start, runner, advance } = await open();
    const HOUR = 3600;
    const finish = async (end, costUsd) =>
      runner.runs[end]((await start(await add('Change'))).id, { output: { usage: { costUsd } } });
    await finish('succeed', 100);
    await advance(20 * 24 * HOUR - ((Date.now() / 1000) % (24 * HOUR)) - HOUR);
    await finish('succeed', 1.5);
    await advance(2 * HOUR);
    await finish('fail', 0.25);
    await finish('fail', 'much');

    const inUtc = await read('days');
    expect(inUtc).toHaveLength(14);
    expect(inUtc.filter(({ costUsd }) => costUsd > 0)).toEqual(inUtc.slice(-2));
    expect(inUtc.slice(-2)).toMatchObject([
      { succeeded: 1, costUsd: 1.5 },
      { failed: 2, costUsd: 0.25 },
    ]);
    expect((await read('days', { utcOffset: -300 })).at(-1)).toMatchObject({
      succeeded: 1,
      failed: 2,
      costUsd: 1.75,
    });
  });

  it('offers the task types, and the agents with their repositories', async () => {
    const { read, operator } = await open();
    const workingCopy = {
      repositoryField: 'repo',
      repositories: { shop: { url: 'https://git.example/shop.git' } },
    };
    await operator.ext('POST', '/agents:apply', description({ workingCopy }));
    await operator.ext('POST', '/agents:apply', description({}, 'gone'));
    await operator.ext('POST', '/agents/gone:retire');
    const { types, agents } = await read('choices');
    expect(types.map(({ key }) => key)).toContain('coding-task');
    expect(agents).toEqual([
      { key: 'coder', displayName: 'Coder', catalog: { field: 'repo', repositories: ['shop'] } },
    ]);
  });
}
