import { expect, test } from 'vitest';
import { ownSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { probe, runsOf } from '../../runner/support.js';

test('SIGTERM lets the run in flight finish, takes no other, and exits 0', async () => {
  const site = ownSite();
  await site.up();
  const [first, second] = [site.task(), site.task()];
  await first.start('echo x > x.txt; pause');
  await first.paused();
  await second.start('echo y > y.txt');
  const exited = site.daemon.stop('SIGTERM');
  await expect.poll(async () => (await probe(site, '/health/ready')).status).toBe(503);
  expect((await probe(site, '/health/live')).status).toBe(200);
  first.resume();
  expect(await exited).toBe(0);
  expect([first.changes(), second.prompt]).toEqual([['A x.txt'], null]);
});

test('work is saved when the drain time ends and when the daemon is killed, and the task goes on at once', async () => {
  const site = ownSite();
  await site.up({ CONTROL_PLANE_AGENT_DRAIN_SECONDS: '0' });
  const task = site.task();
  await task.start('echo one > one.txt; pause');
  await task.paused();
  expect(await site.daemon.stop('SIGTERM')).toBe(0);
  expect(task.messages()[0]).toContain('work in progress (drained)');

  task.script('echo two > two.txt; pause');
  await site.up();
  await task.paused();
  await site.daemon.stop('SIGKILL');

  task.script('echo three > three.txt');
  await site.up();
  await until(async () => (await runsOf(site, task.id))[2]?.status === 'succeeded');
  expect(await runsOf(site, task.id)).toMatchObject([
    { status: 'cancelled', failureReason: 'drained' },
    { failureReason: 'restart_recovery', output: { workspace: { wip: true, published: true } } },
    { status: 'succeeded' },
  ]);
  expect(task.changes()).toEqual(['A one.txt', 'A three.txt', 'A two.txt']);
});

test('the watchdog stops a silent agent, but not a talking one whose trace is off', async () => {
  const site = ownSite();
  await site.up({
    CONTROL_PLANE_AGENT_CONCURRENCY: '2',
    CONTROL_PLANE_AGENT_CONTROL_POLL_SECONDS: '0.2',
    CONTROL_PLANE_AGENT_STALL_WARN_SECONDS: '1.5',
    CONTROL_PLANE_AGENT_STALL_STOP_SECONDS: '3',
    CONTROL_PLANE_TRACE_ACTIONS: 'off',
    CONTROL_PLANE_TRACE_TRANSCRIPT: 'off',
  });
  const [talking, silent] = [site.task(), site.task()];
  await talking.start('(while :; do echo busy; sleep 0.1; done) & echo x > x.txt; pause');
  await talking.paused();
  const { run, checkpoints } = await silent.attempt('echo half > half.txt; pause');
  expect(run.failureReason).toBe('no_progress');
  expect(checkpoints.filter(({ kind }) => kind === 'stall')).toHaveLength(1);
  expect(silent.messages()[0]).toContain('work in progress (no_progress)');
  talking.resume();
  talking.expectHandedIn(await talking.finished(), ['A x.txt']);
});

test('a failed task waits out its back-off while others go by', async () => {
  const site = ownSite();
  await site.up();
  const failing = site.task();
  expect((await failing.attempt('exit 1')).task.activeClaimId).toBeNull();
  await site.task().attempt('true');
  expect(await runsOf(site, failing.id)).toHaveLength(1);
});
