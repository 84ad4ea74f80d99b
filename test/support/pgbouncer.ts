import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { scratch } from './scratch.js';
import { freePort } from './tools.js';

/** Debian's PgBouncer in transaction mode, with few connections, before the database of `url`. Answers its own URL. */
export async function startPgBouncer(url: string, port?: number) {
  const [folder, database, pooled] = [scratch(), new URL(url), new URL(url)];
  pooled.port = String(port ?? (await freePort()));
  const file = join(folder, 'pgbouncer.ini');
  const settings = [
    '[databases]',
    `${database.pathname.slice(1)} = host=127.0.0.1 port=${database.port} user=${database.username}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${pooled.port}`,
    'unix_socket_dir =',
    'auth_type = trust',
    `auth_file = ${join(folder, 'users')}`,
    'pool_mode = transaction',
    'default_pool_size = 4',
    'server_round_robin = 1',
  ];
  writeFileSync(file, `${settings.join('\n')}\n`);
  writeFileSync(join(folder, 'users'), `"${database.username}" ""\n`);
  chmodSync(folder, 0o755);
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? ['--user=nobody'] : [];
  const child = execa('/usr/sbin/pgbouncer', [...user, file], { reject: false });
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  onTestFinished(async () => void (child.kill('SIGKILL'), await child));
  await vi.waitUntil(() => log.includes('process up'), { timeout: 30_000 });
  return pooled.href;
}
