import { expect, test } from 'vitest';
import { ownSite } from '../../pitfalls/support/site.js';

test('a push that stays owed beyond its time blocks the task, and a retry pushes it without the agent', async () => {
  const site = ownSite();
  await site.overHttp();
  await site.up({ CONTROL_PLANE_AGENT_OWED_PUSH_SECONDS: '1' });
  const task = site.task();
  const owed = await task.attemptAround('echo one > work.txt; pause', () => (site.http.state = 'down'));
  expect(owed.run.output.pushOwed).toBeTruthy();

  let last = await task.finished();
  while (!last.run.output.blocked) last = await task.finished();
  expect(last.run.output).toMatchObject({ code: 'push_owed_expired', pushOwed: owed.run.output.pushOwed });
  expect(last.task.systemStatusCategory).toBe('blocked');

  site.http.state = 'up';
  task.expectHandedIn(await task.attempt('exit 1'), ['A work.txt']);
  expect(task.prompt).toBeNull();
});

test('a turn that outlasts its time fails as executor_timeout, with its work saved', async () => {
  const task = ownSite().task();
  const { run } = await task.exec('echo half > work.txt; sleep 600', { CONTROL_PLANE_COMMAND_TIMEOUT: '3' });
  expect(run.failureReason).toMatch(/^executor_timeout: /);
  expect(task.published('work.txt')).toBe('half');
});
