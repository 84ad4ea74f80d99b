import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { execa } from 'execa';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { hashOf } from '../../src/modules/server/access/keys.js';
import { LocalAccess } from '../../src/modules/server/access/local-access.js';
import { listen } from '../server/suite/events.js';
import { callerOf, startHarness } from '../server/suite/harness.js';
import { describeProtocol } from '../server/suite/protocol.js';
import { startPostgres } from '../support/postgres.js';
import { startServer } from '../support/server.js';
import { freePort } from '../support/tools.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.close());

const start = (env?: Record<string, string>) => startHarness(postgres.newDatabase, { env });

describeProtocol(() => postgres.newDatabase());

describe('on PostgreSQL', () => {
  it('servers that start together share the schema, the keys and each task', async () => {
    const env = await postgres.newDatabase();
    const [first, second] = await Promise.all([start(env), start(env), start(env)]);
    const runners = [first.runner, callerOf(second.server.url, first.server.keys.runner)];
    const tasks = await Promise.all(Array.from({ length: 20 }, () => second.task()));
    const sessions = await Promise.all(Array.from({ length: 6 }, () => first.runner.session()));
    const outcomes = await Promise.all(
      tasks.flatMap(({ id }) =>
        sessions.map((session, place) =>
          runners[place % 2].tries(`/tasks/${id}:claim`, { sessionId: session.id }),
        ),
      ),
    );
    expect(outcomes.sort()).toEqual([
      ...Array(20).fill('200'),
      ...Array(100).fill('409 task_already_claimed'),
    ]);
    expect(await first.operator.items('/ext/task-types')).toHaveLength(2);
  });

  it('a server leaves no keys behind, whether it stops or is killed', async () => {
    const stays = await start();
    const [stopped, killed] = [await start(stays.env), await start(stays.env)];
    const works = async (key) => (await callerOf(stays.server.url, key).send('GET', '/tasks')).status === 200;
    expect(await works(stopped.server.keys.runner)).toBe(true);
    await stopped.server.app.get(LocalAccess).withdraw();
    await Promise.all([stopped.server.close(), killed.server.close()]);
    expect(await works(stopped.server.keys.exec)).toBe(false);

    await stays.advance(100);
    await stays.server.app.get(LocalAccess).renew();
    expect(await works(killed.server.keys.runner)).toBe(false);
    await stays.advance(3000);
    expect(await works(stopped.server.keys.runner)).toBe(true);
    await stays.advance(3000);
    await stays.server.app.get(LocalAccess).renew();
    const live = (await stays.server.database.view().apiKeys.all({})).map(({ id }) => id);
    expect(live.sort()).toEqual(
      [...Object.values(stays.server.keys), stopped.server.keys.runner].map(hashOf).sort(),
    );

    await startHarness(postgres.newDatabase, { env: stays.env, folder: killed.server.folder });
    expect(await works(killed.server.keys.operator)).toBe(true);
  });

  it('another server hears of an event without polling', async () => {
    const first = await start();
    const second = await start(first.env);
    let heard = 0;
    await first.server.database.engine.listen(() => heard++);
    await second.task();
    await expect.poll(() => heard).toBeGreaterThan(0);
  });

  it('a locked task holds up no other', async () => {
    const { runner, task, env } = await start();
    const [locked, free] = [await task(), await task()];
    const holder = new pg.Client(env.CONTROL_PLANE_DATABASE_URL);
    await holder.connect();
    onTestFinished(() => holder.end());
    await holder.query(`begin; select 1 from tasks where id = '${locked.id}' for update`);
    const waiting = runner.begin(locked);
    await expect.poll(() => postgres.query('select 1 from pg_locks where not granted')).toHaveLength(1);
    expect((await runner.begin(free)).run.status).toBe('running');
    await holder.query('commit');
    expect((await waiting).run.status).toBe('running');
  });

  it('a server outlives a crash of the database, with its runs and its event streams', async () => {
    const { server, runner, task } = await start();
    const stream = listen(server, '?types=task.');
    const { run } = await runner.begin(await task());
    await expect.poll(() => stream.events).toHaveLength(1);
    const key = { 'idempotency-key': randomUUID() };
    const succeed = async () => (await runner.send('POST', `/runs/${run.id}:succeed`, {}, key)).outcome;

    await postgres.crash();
    try {
      expect(await succeed()).toBe('503 database_unavailable');
      await expect.poll(() => server.database.readiness().ready).toBe(false);
    } finally {
      await postgres.start();
    }
    await expect.poll(succeed).toBe('200');
    await expect.poll(() => server.database.readiness().ready).toBe(true);
    const resumed = listen(server, `?types=task.&after=${stream.events[0].cursor}`);
    await expect.poll(() => resumed.events).toMatchObject([{ type: 'task.completed' }]);
    expect(server.logged.filter((line) => line.includes('"level":"error"'))).toEqual([]);
  });

  it('a dump restores into a database that serves the same tasks and keys', async () => {
    const before = await start();
    const { task } = await before.handIn(await before.task({ typeKey: 'coding-task' }));
    const env = await postgres.newDatabase();
    await execa(join(postgres.programs, 'pg_dump'), [
      '--format=custom',
      before.env.CONTROL_PLANE_DATABASE_URL!,
    ]).pipe(join(postgres.programs, 'pg_restore'), [
      '--no-owner',
      '--dbname',
      env.CONTROL_PLANE_DATABASE_URL,
    ]);
    const operator = callerOf((await start(env)).server.url, before.server.keys.operator);
    expect(await operator.items('/tasks')).toEqual([task]);
    expect((await operator.post('/tasks', { title: 'Next' })).publicId).toBe('TASK-000002');
  });

  it('names the cause when the database cannot be used, and never its password', async () => {
    const url = `postgres://cpa:hunter2-secret@127.0.0.1:${await freePort()}/cpa`;
    const failure = await startServer({ env: { CONTROL_PLANE_DATABASE_URL: url } }).catch((error) => error);
    expect(failure.message).toMatch(/CONTROL_PLANE_DATABASE_URL cannot be opened: .*ECONNREFUSED/);
    expect(failure.message).not.toContain('hunter2');
    const latin = await postgres.newDatabase("encoding 'LATIN1' template template0");
    await expect(startServer({ env: latin })).rejects.toThrow(/LATIN1.*UTF8/);
  });
});
