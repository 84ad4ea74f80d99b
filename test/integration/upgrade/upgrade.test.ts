import { join } from 'node:path';
import Libsql from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { stateOf } from '../../../src/modules/protocol/task-state.js';
import { launch, operatorApi } from '../../pitfalls/support/daemon.js';
import { ownSite, type Site } from '../../pitfalls/support/site.js';
import { startPostgres } from '../../support/postgres.js';
import { readFixture } from './fixture.js';

const HELD_VALUE = 'made-up-value-that-the-daemon-holds';
const STATES = {
  done: 'done',
  review: 'review',
  reworked: 'review',
  verifying: 'verifying',
  held: 'queued',
  blocked: 'blocked',
  failed: 'queued',
  cancelled: 'cancelled',
  owed: 'queued',
  running: 'running',
  queued: 'queued',
};

const LOADERS = {
  async sqlite(site: Site, sql: string) {
    const file = new Libsql(join(site.dataDir, 'server', 'control-plane.db'));
    file.exec(`begin; ${sql} commit;`);
    file.close();
  },
  async postgres(site: Site, sql: string) {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.close());
    const variables = await postgres.newDatabase();
    await postgres.query(sql, variables.CONTROL_PLANE_DATABASE_URL);
    Object.assign(site.env, variables);
  },
};

async function succeeds(site: Site, ...args: string[]) {
  const { exitCode, stdout, stderr } = await site.cpa(args);
  expect(exitCode, String(stderr)).toBe(0);
  return String(stdout);
}

async function statesIn(site: Site) {
  const tasks = await site.api.list('/v1/tasks');
  return Object.fromEntries(tasks.map((task) => [task.publicId, stateOf(task)]));
}

test.each(['sqlite', 'postgres'] as const)(
  'what 0.1.0 wrote with %s opens whole and carries on',
  async (engine) => {
    const site = ownSite();
    const fixture = readFixture('0.1.0', engine, site.folder);
    fixture.restoreFiles();
    await LOADERS[engine](site, fixture.sql);
    const onForge = (path: string) => site.forge.git('show', path);

    // With no runner, the server answers as the release did. Only the run that was cut off may have changed since.
    const server = launch(['serve'], site.env);
    onTestFinished(async () => void (await server.stop('SIGKILL')));
    site.api = operatorApi(await server.listening, site.dataDir);
    const cutOff = fixture.answers.find(([, answer]) => answer.publicId === 'running')![1].id;
    const settled = fixture.answers.filter(([path]) => !path.includes(cutOff));
    for (const [path, answer] of settled) expect(await site.api.get(path), path).toMatchObject(answer);
    expect(await statesIn(site)).toEqual({ ...STATES, running: expect.stringMatching(/running|queued/) });
    expect(await succeeds(site, 'task', 'show', 'reworked')).toContain('task/reworked');
    await server.stop('SIGTERM');

    // The owed push and the merge need no agent. Each other task finds the work of its earlier attempt.
    const resumed = ['held', 'blocked', 'failed', 'cancelled', 'running'];
    const tasks = Object.fromEntries(Object.keys(STATES).map((id) => [id, site.task(id)]));
    for (const [id, task] of Object.entries(tasks)) task.script(`rm -f leak.txt; echo new > ${id}-new.txt`);
    await site.up({ DEPLOY_TOKEN: HELD_VALUE, CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '1' });
    await succeeds(site, 'task', 'retry', 'blocked', '-m', 'Blue');
    await succeeds(site, 'task', 'retry', 'cancelled');
    await succeeds(site, 'task', 'reject', 'reworked', '-m', 'A third time');
    await succeeds(site, 'task', 'approve', 'review');
    const inReview = Object.fromEntries(Object.keys(STATES).map((id) => [id, 'review']));
    await expect
      .poll(() => statesIn(site), { interval: 200 })
      .toEqual({ ...inReview, done: 'done', review: 'done', verifying: 'done' });

    for (const id of ['done', 'review', 'verifying']) expect(onForge(`main:${id}.txt`)).toBe(id);
    for (const id of resumed) expect(tasks[id].changes()).toEqual([`A ${id}-new.txt`, `A ${id}.txt`]);
    expect(tasks.owed.changes()).toEqual(['A owed.txt']);
    expect(tasks.queued.changes()).toEqual(['A queued-new.txt']);
    expect(tasks.reworked.changes()).toEqual(['A attempts.txt', 'A reworked-new.txt', 'A reworked.txt']);
    expect(onForge('task/reworked:attempts.txt')).toBe('more\nmore');
    expect(site.forgeHolds(HELD_VALUE)).toBe(false);

    const added = site.task('added');
    added.expectHandedIn(await added.attempt('echo a > a.txt'), ['A a.txt']);
  },
);
