import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { sharedSite } from '../../pitfalls/support/site.js';
import { MAIN } from '../../support/cpa.js';
import { git } from '../../support/repositories.js';

const site = sharedSite(({ forge }) =>
  forge.commit({
    '.agents/runner.yaml': 'version: 1\nchecks: [{name: unit, run: "! grep -r broken src"}]\n',
  }),
);
const command = (...args: string[]) => site.cpa(['task', ...args]);
const GIVES_UP = 'echo "Stuck" > "$CONTROL_PLANE_BLOCKED_FILE"';

test("a cancelled task shows its saved commit, its copy and its change, and a person's edit there is submitted", async () => {
  const task = site.task();
  await task.attemptAround('echo half > half.txt; pause; sleep 600', async () => {
    expect((await command('submit', task.id)).stderr).toContain('is being worked on');
    expect((await command('diff', task.id)).stderr).toContain('has committed a change yet');
    await task.cancel();
  });
  const shown = String((await command('show', task.id)).stdout);
  expect(shown).toMatch(
    new RegExp(`Saved +${task.tip} on ${task.branch}, published\nCopy +${task.copy}$`, 'm'),
  );
  expect(await command('diff', task.id)).toMatchObject({
    stdout: expect.stringContaining('+half'),
    stderr: expect.stringContaining('unfinished'),
  });

  writeFileSync(join(task.copy, 'rest.txt'), 'rest\n');
  task.script('exit 1');
  expect((await command('submit', task.id, '-m', 'I did the rest')).exitCode).toBe(0);
  const attempt = await task.finished();
  task.expectHandedIn(attempt, ['A half.txt', 'A rest.txt']);
  expect([task.prompt, attempt.commit.checks.status]).toEqual([null, 'passed']);
  expect((await command('show', task.id)).stdout).toMatch(
    /State +review[^]*Submitted by Operator, with no agent turn/,
  );

  await task.sendBack('echo more > more.txt');
  task.expectHandedIn(await task.finished(), ['A half.txt', 'A more.txt', 'A rest.txt']);
});

test('a branch that is submitted under review gets its checks and a new review, and no turn to mend them', async () => {
  const task = site.task();
  const first = await task.attempt('echo one > one.txt');
  task.reviewerPushes({ 'src/app.txt': 'broken\n' });
  task.script('exit 1');
  await command('submit', task.id);
  const { commit } = await task.finished();
  expect([task.prompt, commit.commit]).toEqual([null, task.tip]);
  expect(commit.checks).toMatchObject({ status: 'failed', fixAttempted: false });
  const reviews = await site.api.list(`/v1/approvals?taskId=${first.task.id}`);
  expect(reviews.map(({ status }) => status)).toEqual(['pending', 'cancelled']);
});

test('submitting a branch with no work blocks the task with that cause, and a retry goes to the agent', async () => {
  const task = site.task();
  await task.attempt(GIVES_UP);
  await command('submit', task.id);
  const { run, task: blocked } = await task.finished();
  expect([run.failureReason, blocked.status]).toEqual([
    expect.stringMatching(/^nothing_to_submit/),
    'blocked',
  ]);
  task.expectHandedIn(await task.attempt('echo a > a.txt'), ['A a.txt']);
});

test('diff prints a patch that git applies, and no escape sequence to a terminal', async () => {
  const task = site.task();
  await task.attempt(
    String.raw`printf 'a\r\n\351\r\n' > 'dos é.txt'; printf '\0\1' > blob.bin; printf '\033[2J\n' > clear.txt; git mv README.md READ.md`,
  );
  const { stdout, stderr } = await command('diff', task.id);
  expect(stdout).toContain('+<U+001B>[2J');
  expect(stderr).toContain('Redirect the output');

  const file = join(site.folder, 'change.patch');
  await execa('sh', ['-c', '"$@" > "$0"', file, process.execPath, MAIN, 'task', 'diff', task.id], {
    env: site.env,
    extendEnv: false,
  });
  expect(readFileSync(file, 'utf8')).toContain('rename to READ.md');
  const clone = join(site.folder, 'clone');
  git(site.folder, 'clone', '-q', site.forge.path, clone);
  git(clone, 'apply', '--index', file);
  expect(git(clone, 'write-tree')).toBe(site.forge.git('rev-parse', `${task.branch}^{tree}`));
});

test('edit changes what it is given and no more, and the next prompt has it', async () => {
  const task = site.task(undefined, { description: 'Old', customFields: { keep: 'a', drop: 'b' } });
  await task.attemptAround(`pause; ${GIVES_UP}`, async () => {
    const refused = await command('edit', task.id, '--field', 'keep=c');
    expect([refused.exitCode, refused.stderr]).toEqual([
      1,
      expect.stringContaining('Cancel it, edit it and retry it'),
    ]);
  });
  expect((await command('edit', task.id)).exitCode).toBe(2);
  expect((await command('edit', task.id, '--agent', 'nobody')).stderr).toContain('no agent nobody');
  const flags = [
    '--title',
    'New title',
    '--priority',
    'high',
    '--field',
    'add=c',
    '--unset',
    'drop',
    '--json',
  ];
  const edited = JSON.parse(String((await command('edit', task.id, ...flags)).stdout));
  expect(edited).toMatchObject({
    description: 'Old',
    priority: 'high',
    customFields: { keep: 'a', add: 'c' },
  });
  expect(edited.customFields).not.toHaveProperty('drop');
  await task.attempt('echo a > a.txt');
  expect(task.prompt).toContain('New title');
});
