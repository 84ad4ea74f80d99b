import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { listen } from '../../server/suite/events.js';
import { callerOf, startHarness } from '../../server/suite/harness.js';
import { cpa } from '../../support/cpa.js';
import { startPgBouncer } from '../../support/pgbouncer.js';
import { startPostgres } from '../../support/postgres.js';
import { scratch } from '../../support/scratch.js';
import { freePort } from '../../support/tools.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.close());

const newUrl = async () => (await postgres.newDatabase()).CONTROL_PLANE_DATABASE_URL;

async function serve(databaseUrl: string) {
  const [folder, port] = [scratch(), await freePort()];
  const child = cpa(folder, ['serve', '--port', `${port}`], { CONTROL_PLANE_DATABASE_URL: databaseUrl });
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  onTestFinished(async () => void (child.kill('SIGKILL'), await child));
  const url = `http://127.0.0.1:${port}`;
  const status = (path: string) =>
    fetch(url + path).then(
      (answer) => answer.status,
      () => 0,
    );
  return { folder, child, url, status, log: () => log };
}

it('waits for its database, live and not ready, and then works behind PgBouncer', async () => {
  const direct = await newUrl();
  const late = Object.assign(new URL(direct), { port: await freePort(), password: 'hunter2-secret' });
  const [{ folder, url, status, log }, stopped] = await Promise.all([serve(late.href), serve(late.href)]);
  await expect.poll(log).toMatch(/ECONNREFUSED.*Waiting for the database/);
  expect([await status('/health/live'), await status('/health/ready')]).toEqual([200, 503]);
  expect(await callerOf(url, 'any').tries('/tasks')).toBe('503 database_unavailable');
  expect(await (await fetch(`${url}/metrics`)).text()).toContain('cpa_ready{check="database"} 0');

  await expect.poll(stopped.log).toContain('Waiting for the database');
  stopped.child.kill('SIGTERM');
  expect((await stopped.child).exitCode).toBe(0);

  await startPgBouncer(direct, Number(late.port));
  await expect.poll(() => status('/health/ready')).toBe(200);
  expect((await cpa(folder, ['task', 'add', 'Pooled'])).stdout).toContain('TASK-000001');
  expect(log()).toContain(
    `"database":"PostgreSQL at ${late.host}${late.pathname}","msg":"The database is open"`,
  );
  expect(log()).not.toContain('hunter2');
});

it('does not wait for a database that does not exist', async () => {
  const direct = await newUrl();
  const absent = [direct, await startPgBouncer(direct)].map(
    async (url) => (await serve(`${url}_absent`)).child,
  );
  for (const { exitCode, stderr } of await Promise.all(absent))
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/cannot be opened: .*_absent/)]);
});

it('shares tasks and events between servers behind PgBouncer, and leaves nothing in its sessions', async () => {
  const direct = await newUrl();
  const env = { CONTROL_PLANE_DATABASE_URL: await startPgBouncer(direct) };
  const start = () => startHarness(postgres.newDatabase, { env });
  const [first, second] = await Promise.all([start(), start()]);
  const stream = listen(first.server, '?types=task.created');
  const tasks = await Promise.all(Array.from({ length: 10 }, () => second.task()));
  const claims = [first, second].map(async ({ runner }) => {
    const { id: sessionId } = await runner.session();
    return Promise.all(tasks.map(({ id }) => runner.tries(`/tasks/${id}:claim`, { sessionId })));
  });
  expect((await Promise.all(claims)).flat().sort()).toEqual([
    ...Array(10).fill('200'),
    ...Array(10).fill('409 task_already_claimed'),
  ]);
  await expect.poll(() => stream.events).toHaveLength(10);
  await second.task();
  await expect.poll(() => stream.events).toHaveLength(11);

  const setting = (uow) =>
    uow.sql.selectNoFrom((eb) => eb.fn('current_setting', [eb.val('lock_timeout')]).as('value')).execute();
  expect(await first.server.database.transact(setting)).toEqual([{ value: '10s' }]);
  const leftover =
    "select current_setting('lock_timeout') as limit, (select count(*) from pg_listening_channels()) as channels";
  for (let turn = 0; turn < 8; turn++)
    expect(await postgres.query(leftover, env.CONTROL_PLANE_DATABASE_URL)).toEqual([
      { limit: '0', channels: '0' },
    ]);
});
