import { join } from 'node:path';
import { expect, test } from 'vitest';
import { processesOf } from '../../pitfalls/support/processes.js';
import { sharedSite } from '../../pitfalls/support/site.js';
import { noise } from '../../support/fake-secrets.js';
import { git } from '../../support/repositories.js';

const PASSWORD = noise(20, 'forge');

const site = sharedSite(async (site) => {
  await site.overHttp(`bot:${PASSWORD}`);
  const url = site.repo!;
  site.useOwnMirror('--bare');
  git(site.mirror, 'remote', 'set-url', 'origin', url);
  site.env.CONTROL_PLANE_AGENT_SANDBOX = 'required';
});

const devServers = () => processesOf(site.folder).filter(({ command }) => command.endsWith('dev-server'));
const DEV_SERVER = `setsid env -i HOME="$HOME" sh -c 'while :; do sleep 0.1; done' dev-server </dev/null >/dev/null 2>&1 &`;

test("the agent cannot read the mirror's password, the daemon's keys or another task's copy", async () => {
  const other = site.task();
  await other.attempt('echo private > a.txt; exit 1');
  const paths = [
    join(site.mirror, 'config'),
    join(site.dataDir, 'server', 'operator.key'),
    join(other.copy, 'a.txt'),
  ];
  const task = site.task();
  task.expectHandedIn(await task.attempt(`cat ${paths.join(' ')} > seen.txt || true`), ['A seen.txt']);
  expect(task.published('seen.txt')).toBe('');
});

test('the agent cannot change the mirror', async () => {
  const task = site.task();
  const attempt = await task.attempt(
    `if touch ${site.mirror}/objects/new; then exit 9; fi; echo a > a.txt; commit work`,
  );
  task.expectHandedIn(attempt, ['A a.txt']);
});

test('a dev server ends with the turn', async () => {
  const task = site.task();
  const attempt = await task.attemptAround(`${DEV_SERVER} echo a > a.txt; pause`, () =>
    expect.poll(devServers).not.toEqual([]),
  );
  task.expectHandedIn(attempt, ['A a.txt']);
  expect(devServers()).toEqual([]);
});

test('the agent ends with a daemon that is killed, and its work goes on after the restart', async () => {
  const task = site.task();
  await task.start(`${DEV_SERVER} echo a > before.txt; pause`);
  await task.paused();
  await site.daemon.stop('SIGKILL');
  await expect.poll(devServers).toEqual([]);

  task.script('echo b > after.txt');
  await site.up();
  expect((await task.finished()).run.failureReason).toBe('restart_recovery');
  task.expectHandedIn(await task.finished(), ['A after.txt', 'A before.txt']);
});
