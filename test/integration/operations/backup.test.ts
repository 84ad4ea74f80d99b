import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, openSync, readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { callerOf, startHarness } from '../../server/suite/harness.js';
import { cleanEnvironment } from '../../support/core.js';
import { cpa, MAIN } from '../../support/cpa.js';
import { startPgBouncer } from '../../support/pgbouncer.js';
import { startPostgres } from '../../support/postgres.js';
import { writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { readFixture } from '../upgrade/fixture.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.close());

const start = (folder: string, env = {}) => startHarness(async () => env, { folder });
/** Neither sqlite3 nor pg_dump is on this PATH. */
const run = (folder: string, args: string[], env = {}, input: Buffer | string = '') =>
  cpa(folder, args, { PATH: folder, ...env }, { input });
const linesOf = (file: string) => gunzipSync(readFileSync(file)).toString().trimEnd().split('\n');
const succeeds = async (command: ReturnType<typeof run>) => {
  const { exitCode, stdout, stderr } = await command;
  expect(exitCode, stderr).toBe(0);
  return stdout + stderr;
};

it('moves everything from SQLite to PostgreSQL behind PgBouncer, and back', async () => {
  const [origin, middle, last] = [scratch(), scratch(), scratch()];
  const before = await start(origin);
  const { task } = await before.handIn(
    await before.task({ title: 'Café \u2028 😀 \\ "x"', typeKey: 'coding-task' }),
  );
  const bytes = randomBytes(1_500_000);
  const { contentRef } = (await before.runner.send('PUT', '/artifact-contents', bytes)).body;
  const file = await before.runner.post('/artifacts', { type: 'file', name: 'blob', contentRef });
  const first = join(origin, 'first.backup');
  expect(await succeeds(run(origin, ['backup', first]))).toContain(
    '1 task, 1 run and 2 artifacts from SQLite',
  );
  expect(statSync(first).mode & 0o777).toBe(0o600);

  const direct = await postgres.newDatabase();
  const pooled = { CONTROL_PLANE_DATABASE_URL: await startPgBouncer(direct.CONTROL_PLANE_DATABASE_URL) };
  await succeeds(run(middle, ['restore', '-'], pooled, readFileSync(first)));
  const second = join(middle, 'second.backup');
  const env = cleanEnvironment(middle, pooled);
  await execa(process.execPath, [MAIN, 'backup', '-'], {
    env,
    extendEnv: false,
    stdout: { file: second },
    encoding: 'buffer',
  });
  expect(linesOf(second).slice(1).sort()).toEqual(linesOf(first).slice(1).sort());
  await succeeds(run(last, ['restore', second, '--skip-ids', '100']));

  for (const [folder, variables, next] of [
    [middle, direct, 'TASK-000002'],
    [last, {}, 'TASK-000102'],
  ] as const) {
    const { url } = (await start(folder, variables)).server;
    const { operator: key } = before.server.keys;
    const operator = callerOf(url, key);
    expect(await operator.items('/tasks')).toEqual([task]);
    const content = await fetch(`${url}/api/v1/artifacts/${file.id}/content`, {
      headers: { authorization: `Bearer ${key}` },
    });
    expect(Buffer.from(await content.arrayBuffer()).equals(bytes)).toBe(true);
    expect((await operator.post('/tasks', { title: 'Next' })).publicId).toBe(next);
    const [review] = await operator.items('/approvals?status=pending');
    expect(await operator.tries(`/approvals/${review.id}:approve`)).toBe('200');
    expect(await run(folder, ['restore', first], variables)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('holds data'),
    });
    expect(await operator.items('/tasks')).toHaveLength(2);
  }
});

it.for(['SQLite', 'PostgreSQL'])('takes one moment of %s while the server writes', async (engine) => {
  const folder = scratch();
  const env = engine === 'SQLite' ? {} : await postgres.newDatabase();
  const { task } = await start(folder, env);
  let writing = true;
  await task();
  const writer = (async () => {
    while (writing) await task({ description: 'x'.repeat(5000) });
  })();
  await succeeds(run(folder, ['backup', 'b'], env)).finally(() => (writing = false));
  await writer;
  const rows = linesOf(join(folder, 'b'))
    .map((line) => JSON.parse(line))
    .filter(Array.isArray);
  const [, counter] = rows.find(([name]) => name === 'tasks')!;
  expect(counter).toBeGreaterThan(1);
  expect(rows.filter((row) => /^TASK-/.test(row[2]))).toHaveLength(counter);
  expect(rows.filter((row) => row[1] === 'task.created')).toHaveLength(counter);
});

it("backs up an earlier release's database as it is, and restores it over one that was only started", async () => {
  const folder = scratch();
  const [old, fresh] = [await postgres.newDatabase(), await postgres.newDatabase()];
  await postgres.query(readFixture('0.1.0', 'postgres', folder).sql, old.CONTROL_PLANE_DATABASE_URL);
  const ask = (query: string, env) => postgres.query(query, env.CONTROL_PLANE_DATABASE_URL);
  await succeeds(run(folder, ['backup', 'b'], old));
  expect(await ask("select value from counters where name = 'schema'", old)).toEqual([{ value: '1' }]);

  const { server } = await start(folder, fresh);
  expect((await run(folder, ['restore', 'b'], fresh)).stderr).toContain('Stop every server');
  await server.close();
  await succeeds(run(folder, ['restore', 'b'], fresh));
  const tasks = 'select record from tasks order by serial';
  expect(await ask(tasks, fresh)).toEqual(await ask(tasks, old));
  expect(await (await start(folder, fresh)).operator.items('/tasks')).toHaveLength(
    (await ask(tasks, old)).length,
  );
});

it('leaves no file when it is interrupted', async () => {
  const folder = scratch();
  // A database that accepts the connection and never answers.
  const silent = createServer().listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  const { port } = silent.address() as AddressInfo;
  const backup = run(folder, ['backup', 'b'], {
    CONTROL_PLANE_DATABASE_URL: `postgres://cpa@127.0.0.1:${port}/cpa`,
  });
  await once(silent, 'connection');
  const files = () => readdirSync(folder).filter((name) => name.startsWith('b'));
  expect(files()).toEqual([expect.stringMatching(/\.partial$/)]);
  backup.kill('SIGINT');
  expect([(await backup).signal, files()]).toEqual(['SIGINT', []]);
});

it('says no more than the cause when the file cannot be created', async () => {
  const folder = scratch();
  await (await start(folder)).server.close();
  writeFiles(folder, { plain: '' });
  expect(await run(folder, ['backup', 'plain/b'])).toMatchObject({
    exitCode: 1,
    stderr: 'cpa: plain/b cannot be written: ENOTDIR: not a directory',
  });
});

it('fails when the file behind standard output takes all but the end', async () => {
  const folder = scratch();
  const { server, task } = await start(folder);
  await task();
  await server.close();
  const file = join(folder, 'out');
  const limit = 64 * 1024 * 1024;
  const backUp = () =>
    execa('prlimit', [`--fsize=${limit}`, process.execPath, MAIN, 'backup', '-'], {
      env: cleanEnvironment(folder),
      extendEnv: false,
      stdout: openSync(file, 'a') as 1,
      reject: false,
    });
  expect((await backUp()).exitCode).toBe(0);
  expect(linesOf(file).at(-1)).toBe('{"end":true}');
  truncateSync(file, limit - statSync(file).size + 100);
  expect(await backUp()).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('No backup was made'),
  });
});

it('names the cause when a file cannot be used, and restores nothing', async () => {
  const [folder, target] = [scratch(), scratch()];
  const { server, task } = await start(folder);
  await task();
  await succeeds(run(folder, ['backup', 'good']));
  await server.close();
  const [header, ...rest] = linesOf(join(folder, 'good'));
  const good = readFileSync(join(folder, 'good'));
  const files: [Buffer | string, RegExp][] = [
    [good.subarray(0, good.length - 300), /cut short or damaged/],
    [good.subarray(0, good.length - 4), /cut short or damaged/],
    [gzipSync(`${[header, ...rest.slice(0, -1)].join('\n')}\n`), /cut short or damaged/],
    [gzipSync(`${JSON.stringify({ ...JSON.parse(header), format: 999 })}\n`), /format 999.*Upgrade/],
    ['SQLite format 3', /not made by "cpa backup"/],
  ];
  for (const [content, cause] of files)
    expect((await run(target, ['restore', '-'], {}, content)).stderr).toMatch(cause);
  expect((await run(target, ['restore', 'absent'])).stderr).toMatch(/cannot be read: ENOENT/);
  chmodSync(join(folder, 'good'), 0o400);
  expect(await succeeds(run(target, ['restore', join(folder, 'good')]))).toContain('Restored 1 task');

  expect((await run(folder, ['backup', 'good'])).stderr).toContain('exists already');
  expect((await run(folder, ['backup', 'absent/b'])).stderr).toContain('absent/b cannot be written');
  expect((await run(folder, ['backup', 'b', '--data-dir', 'none'])).stderr).toContain('There is no database');
  expect(existsSync(join(folder, 'none'))).toBe(false);

  const database = join(folder, 'data/server/control-plane.db');
  chmodSync(database, 0o400);
  // Root may write to any file, unless it gives that right up.
  const [program, ...args] = [
    ...(process.getuid!() === 0 ? ['setpriv', '--bounding-set=-dac_override'] : []),
    process.execPath,
  ];
  expect(
    await execa(program, [...args, MAIN, 'serve'], {
      env: cleanEnvironment(folder),
      extendEnv: false,
      reject: false,
    }),
  ).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/^cpa: .*control-plane\.db is read-only.*mode\.$/),
  });
  const broken = scratch();
  writeFiles(broken, { 'data/server/control-plane.db': 'Some text. '.repeat(500) });
  expect((await run(broken, ['backup', 'b'])).stderr).toMatch(/^cpa: .*not a database$/);
  expect(readdirSync(broken).filter((name) => /^b(\.|$)/.test(name))).toEqual([]);
});
