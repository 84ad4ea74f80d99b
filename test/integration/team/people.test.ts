import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { cpa, startDaemon } from '../../support/cpa.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

/** Each task lists the files of its base in a new file. */
const AGENT = 'cat > /dev/null; files=$(ls); echo "$files" > "seen-$(ls | wc -l).txt"';

it('lets two people queue tasks in order, review them by name, and hear of it', async () => {
  const folder = scratch();
  const forge = createForge(folder, 'service');
  const inbox = join(folder, 'inbox.jsonl');
  const daemon = await startDaemon(folder, ['up', '--repo', forge.path], {
    CONTROL_PLANE_AGENT_ADAPTER: 'command',
    CONTROL_PLANE_COMMAND: AGENT,
    CONTROL_PLANE_MERGE_METHOD: 'squash',
    CONTROL_PLANE_NOTIFY_COMMAND: `tee -a '${inbox}'`,
  });
  const at =
    (home: string) =>
    async (...args: string[]) => {
      const { exitCode, stdout, stderr } = await cpa(home, args);
      expect(exitCode, stderr).toBe(0);
      return stdout;
    };
  const operator = at(folder);
  const addPerson = async (name: string) => {
    const home = scratch();
    const { apiKey } = JSON.parse(await operator('user', 'add', name, '--json'));
    const { stdout } = await cpa(home, ['login', `${daemon.url}/`], {}, { input: `${apiKey}\r\n` });
    expect(stdout).toBe(`Logged in to ${daemon.url} as ${name}.`);
    return home;
  };
  const [authorHome, reviewerHome] = await Promise.all([addPerson('Author'), addPerson('Second Reader')]);
  const [author, reviewer] = [at(authorHome), at(reviewerHome)];
  expect(statSync(join(authorHome, 'home/.config/control-plane/login.json')).mode & 0o777).toBe(0o600);

  await author('task', 'add', 'First', '--id', 'T-1');
  await author('task', 'add', 'Second', '--id', 'T-2', '--after', 'T-1');
  await author('task', 'add', 'Later', '--id', 'T-3', '--start-at', 'in 2 hours');
  expect(await author('task', 'wait', 'T-1')).toBe('review');
  expect(await reviewer('task', 'show', 'T-2')).toMatch(
    /Waits +T-2 waits for T-1 \(review\)\.[^]*Added by +Author/,
  );
  expect(await reviewer('task', 'show', 'T-3')).toMatch(/Waits +T-3 starts at /);
  expect(await cpa(authorHome, ['task', 'wait', 'T-1', '--done', '--timeout', '1'])).toMatchObject({
    exitCode: 124,
    stdout: 'review',
  });

  expect(await author('task', 'edit', 'T-3', '--after', 'T-2', '--start-at', 'now')).toContain(
    'waits for T-2',
  );
  expect((await cpa(authorHome, ['task', 'edit', 'T-2', '--after', 'T-3'])).stderr).toContain('cycle');

  await reviewer('task', 'approve', 'T-1');
  expect(await author('task', 'wait', 'T-2')).toBe('review');
  expect(git(forge.path, 'log', '-1', '--format=%s|%(trailers:only,unfold)', 'main').trim()).toBe(
    'T-1: First|Reviewed-by: Second Reader',
  );
  const [added] = git(forge.path, 'diff', '--name-only', 'main', 'task/T-2').split('\n');
  expect(git(forge.path, 'show', `task/T-2:${added}`)).toMatch(/^seen-\d+\.txt$/m);
  expect(await author('task', 'show', 'T-1')).toMatch(/Decisions +approved by Second Reader/);
  expect(await author('task', 'list')).toMatch(/T-1 .* Author .*First/);
  const heard = () =>
    readFileSync(inbox, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  await expect
    .poll(() => heard().map(({ event, link }) => `${event} ${link}`))
    .toEqual(
      ['review T-1', 'done T-1', 'review T-2'].map(
        (each) => `task.${each.replace(' ', ` ${daemon.url}/#/tasks/`)}`,
      ),
    );

  await author(
    'schedule',
    'add',
    'Update the locks',
    '--cron',
    '0 6 * * mon',
    '--time-zone',
    'Asia/Tokyo',
    '--priority',
    'low',
  );
  expect(await author('schedule', 'list')).toMatch(/update-the-locks +0 6 \* \* mon +Asia\/Tokyo +\S+ 06:00/);
  await author('schedule', 'remove', 'update-the-locks');

  await operator('user', 'remove', 'Second Reader');
  expect((await cpa(reviewerHome, ['task', 'list'])).stderr).toContain('unknown or revoked');
  expect(await operator('user', 'list')).not.toContain('Second Reader');
  expect(await author('audit', '--user', 'second reader')).toMatch(/Second Reader +approval.approved +T-1/);
  expect(await author('console')).toContain(`${daemon.url}/#/sign-in/`);
  expect(daemon.output() + daemon.log()).not.toContain('#/sign-in/');
});
