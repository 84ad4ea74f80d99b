import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { callerOf } from '../server/suite/harness.js';
import { startDaemon } from './cpa.js';
import { startPostgres } from './postgres.js';
import { createForge } from './repositories.js';
import { scratch } from './scratch.js';
import { freePort } from './tools.js';

/**
 * The scripted agent adds its runner's number to the task's file. The first attempt at a HELD task
 * then says who has it, and waits to be let go.
 */
const agentOf = (runner: number, gates: string) => `
  id=$CONTROL_PLANE_TASK_PUBLIC_ID
  echo ${runner} >> "$id.txt"
  case $id in HELD-*)
    if mkdir "${gates}/$id" 2>/dev/null; then
      ln -s ${runner} "${gates}/$id/holder"
      while [ -d "${gates}/$id" ] && [ ! -e "${gates}/$id/go" ]; do sleep 0.2; done
    fi
  esac
  echo Done`;

/** A process that can be killed and started again with the same folder and settings. */
async function member(folder: string, command: string, env: Record<string, string>) {
  mkdirSync(folder);
  let daemon = await startDaemon(folder, [command], env);
  return {
    url: daemon.url,
    freeze: () => process.kill(daemon.pid, 'SIGSTOP'),
    thaw: () => process.kill(daemon.pid, 'SIGCONT'),
    kill: () => daemon.stop('SIGKILL'),
    restart: async () => void (daemon = await startDaemon(folder, [command], env)),
  };
}

/** Two servers on one PostgreSQL, and four runners that share nothing but the forge. */
export async function startFleet() {
  const folder = scratch();
  const gates = join(folder, 'gates');
  mkdirSync(gates);
  const forge = createForge(folder);
  const postgres = await startPostgres();
  onTestFinished(postgres.close);
  const database = await postgres.newDatabase();
  const servers = await Promise.all(
    [0, 1].map(async (number) =>
      member(join(folder, `server-${number}`), 'serve', {
        ...database,
        CONTROL_PLANE_AGENT_PORT: `${await freePort()}`,
      }),
    ),
  );
  const keyOf = (name: string) =>
    readFileSync(join(folder, 'server-0', 'data', 'server', `${name}.key`), 'utf8').trim();
  const runners = await Promise.all(
    [0, 1, 2, 3].map((number) =>
      member(join(folder, `runner-${number}`), 'run', {
        CONTROL_PLANE_SERVER: servers[number % 2].url,
        CONTROL_PLANE_API_KEY: keyOf('runner'),
        CONTROL_PLANE_AGENT_REPO: pathToFileURL(forge.path).href,
        CONTROL_PLANE_AGENT_ADAPTER: 'command',
        CONTROL_PLANE_COMMAND: agentOf(number, gates),
        CONTROL_PLANE_AGENT_SANDBOX: 'off',
        CONTROL_PLANE_AGENT_CONCURRENCY: '2',
        CONTROL_PLANE_AGENT_LEASE_SECONDS: '10',
        CONTROL_PLANE_AGENT_POLL: '1',
        CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '0.5',
        CONTROL_PLANE_AGENT_MIN_FREE_DISK: '1MB',
      }),
    ),
  );
  return {
    forge,
    gates,
    postgres,
    servers,
    runners,
    operator: callerOf(servers[0].url, keyOf('operator')),
    /** Every record of a table, read past the servers. */
    records: async (table: string): Promise<any[]> =>
      (
        await postgres.query(
          `select record from ${table} order by serial`,
          database.CONTROL_PLANE_DATABASE_URL,
        )
      ).map(({ record }) => JSON.parse(record)),
  };
}
