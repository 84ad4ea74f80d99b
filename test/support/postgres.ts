import { chownSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import pg from 'pg';
import { vi } from 'vitest';
import { makeFolder, removeFolder } from './scratch.js';
import { freePort, toolsFolder } from './tools.js';

const NOBODY = { uid: 65534, gid: 65534 };

/** A PostgreSQL cluster of its own, on loopback. The caller closes it. */
export async function startPostgres() {
  const programs = realpathSync(join(toolsFolder('postgres'), 'bin'));
  const folder = makeFolder();
  const port = await freePort();
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? NOBODY : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { PGDATA: join(folder, 'data') }, extendEnv: false };
  const urlOf = (database: string) => `postgres://cpa@127.0.0.1:${port}/${database}`;

  async function query(text: string, url = urlOf('postgres')) {
    const client = new pg.Client(url);
    await client.connect();
    try {
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }

  const launch = () => {
    const settings = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off'];
    return execa(
      join(programs, 'postgres'),
      settings.flatMap((setting) => ['-c', setting]),
      { ...options, reject: false, stdio: 'ignore' },
    );
  };
  let server: ReturnType<typeof launch>;
  let databases = 0;

  async function start() {
    server = launch();
    await vi.waitFor(() => query('select 1'), { timeout: 60_000, interval: 50 });
  }

  /** Ends it without a checkpoint, so that the next start has to recover. */
  async function crash() {
    server.kill('SIGQUIT');
    await server;
  }

  await execa(
    join(programs, 'initdb'),
    ['--username=cpa', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync'],
    options,
  );
  await start();
  return {
    programs,
    query,
    start,
    crash,
    /** The variables that point a server at a new, empty database. */
    async newDatabase(clauses = '') {
      const name = `test_${++databases}`;
      await query(`create database ${name} ${clauses}`);
      return { CONTROL_PLANE_DATABASE_URL: urlOf(name) };
    },
    async close() {
      await crash();
      await removeFolder(folder);
    },
  };
}
