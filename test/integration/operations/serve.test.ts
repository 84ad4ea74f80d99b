import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { callerOf } from '../../server/suite/harness.js';
import { cpa, startDaemon } from '../../support/cpa.js';
import { scratch } from '../../support/scratch.js';

const keyIn = (folder: string, name: string) =>
  readFileSync(join(folder, `data/server/${name}.key`), 'utf8').trim();

it('outlives a burst of large bodies with little memory, whatever their key or path', async () => {
  const folder = scratch();
  const { url } = await startDaemon(folder, ['serve'], { NODE_OPTIONS: '--max-old-space-size=192' });
  const [operator, stranger] = [callerOf(url, keyIn(folder, 'operator')), callerOf(url, 'wrong')];
  const list = `[${'{},'.repeat(349_000)}{}]`;
  const calls = [
    () => operator.tries('/tasks', list),
    () => operator.tries('/tasks', `{"title":"t","acceptance":${list}}`),
    () => stranger.tries('/tasks', list),
    () => stranger.tries('/nowhere', list),
  ];
  const outcomes = await Promise.all(calls.map((call) => Promise.all(Array.from({ length: 12 }, call))));
  expect(outcomes.map((each) => [...new Set(each)])).toEqual([
    ['400 invalid_request'],
    ['400 invalid_request'],
    ['401 invalid_credentials'],
    ['404 not_found'],
  ]);
  expect(await operator.tries('/tasks', { title: 'Still here', description: 'x'.repeat(20_000) })).toBe(
    '201',
  );
});

it('logs its database, misspelt names, decisions and keys, and no secret', async () => {
  const folder = scratch();
  const daemon = await startDaemon(folder, ['serve'], {
    CONTROL_PLANE_DATABSE_URL: 'postgres://cpa:hunter2-secret@db/cpa',
    CONTROL_PLANE_CLAUDE_MODEL: 'read by an adapter',
  });
  const operator = callerOf(daemon.url, keyIn(folder, 'operator'));
  const person = await operator.post('/ext/users', { name: 'Reviewer' });
  const task = await operator.post('/tasks', { title: 'Decide' });
  const approval = await operator.post('/approvals', {
    task: task.id,
    assignedPrincipalId: person.user.id,
  });
  await callerOf(daemon.url, person.apiKey).post(`/approvals/${approval.id}:approve`);
  await operator.post(`/ext/tasks/${task.id}:cancel`);
  const { stdout: link } = await cpa(folder, ['console']);
  const refusals: string[] = [];
  for (let count = 0; count < 32; count++)
    refusals.push(await callerOf(daemon.url, 'guessed-key').tries('/tasks'));
  expect([refusals[29], refusals[30]]).toEqual(['401 invalid_credentials', '429 too_many_wrong_keys']);
  expect(await operator.items('/tasks')).toHaveLength(1);
  await daemon.stop();

  const lines = daemon
    .log()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const logged = (text: string) => lines.filter(({ msg }) => msg.includes(text));
  expect(logged('nothing reads it')).toMatchObject([
    { msg: expect.stringMatching(/DATABSE_URL.*is CONTROL_PLANE_DATABASE_URL$/) },
  ]);
  expect(logged('The database is open')).toMatchObject([
    { database: expect.stringMatching(/^SQLite in .*control-plane\.db$/) },
  ]);
  expect(logged('A key was issued')).toHaveLength(4);
  expect(logged('A review was decided')).toMatchObject([{ actor: 'Reviewer', subject: task.publicId }]);
  expect(logged('A task was cancelled')).toMatchObject([{ actor: 'Operator', subject: task.publicId }]);
  expect(logged('A key was refused')).toHaveLength(30);
  expect(link).toContain('/#/sign-in/');
  expect(daemon.output()).toContain('cpa console');
  for (const secret of ['#/sign-in', 'hunter2', 'guessed-key', person.apiKey, keyIn(folder, 'operator')])
    expect(daemon.log() + daemon.output()).not.toContain(secret);
});

it('refuses an empty address of a database, and makes no other in its place', async () => {
  const folder = scratch();
  expect(await cpa(folder, ['serve'], { CONTROL_PLANE_DATABASE_URL: '\n' })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('CONTROL_PLANE_DATABASE_URL is empty'),
  });
  expect(existsSync(join(folder, 'data/server/control-plane.db'))).toBe(false);
});
