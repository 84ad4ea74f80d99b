// Times /metrics, `cpa backup` and `cpa restore` after many finished tasks, and measures the server's memory
// under a burst of large bodies. Build first. With --database-url, an empty PostgreSQL database, it moves there too.
import { mkdtempSync, readFileSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { copyFinishedTask } from './claims-history.mjs';
import { ControlPlane } from './lib/control-plane.mjs';
import { Daemon, MAIN } from './lib/daemon.mjs';
import { median } from './lib/figures.mjs';
import { removeTree, run } from './lib/shell.mjs';

const BURST = 20;
const LARGE_BODY = `[${'{},'.repeat(349_000)}{}]`;

const { values: flags } = parseArgs({
  options: { tasks: { type: 'string', default: '100000' }, 'database-url': { type: 'string' } },
});
const folder = mkdtempSync(join(tmpdir(), 'cpa-operations-'));

const peakMegabytes = ({ pid }) =>
  Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);

async function timed(work) {
  const began = performance.now();
  await work();
  return Math.round(performance.now() - began);
}

async function burst(name, keyOf) {
  const plane = await ControlPlane.serve(join(folder, name));
  const before = peakMegabytes(plane.daemon);
  const headers = { authorization: `Bearer ${keyOf(plane)}`, 'content-type': 'application/json' };
  const post = () => fetch(`${plane.daemon.url}/api/v1/tasks`, { method: 'POST', headers, body: LARGE_BODY });
  const statuses = new Set(
    (await Promise.all(Array.from({ length: BURST }, post))).map(({ status }) => status),
  );
  console.log(`${name}: answered ${[...statuses]}, peak from ${before} to ${peakMegabytes(plane.daemon)} MB`);
  await plane.stop();
}

async function fill(home) {
  const plane = await ControlPlane.serve(home);
  const post = (path, body) => plane.call('runner', 'POST', `/api/v1${path}`, JSON.stringify(body));
  const session = await post('/sessions', { clientName: 'bench' });
  const task = await post('/tasks', { title: 'Add retries', description: 'Some words. '.repeat(20) });
  const { id: claimId, fencingToken } = await post(`/tasks/${task.id}:claim`, { sessionId: session.id });
  const { id: runId } = await post(`/tasks/${task.id}:start-run`, { claimId, fencingToken });
  await post(`/runs/${runId}/checkpoints`, { kind: 'execution.workspace', data: { branch: 'task/x' } });
  await post('/artifacts', { type: 'commit', name: 'commit', runId, metadata: { published: true } });
  await post(`/runs/${runId}:succeed`, {});
  await plane.stop();
  await copyFinishedTask(plane.daemon, Number(flags.tasks) - 1);
}

const cpa = (home, env, ...args) =>
  timed(() => run(process.execPath, [MAIN, ...args, '--data-dir', join(home, 'data')], { env }));

/** Restores `source` to a new database, and backs that up while a server runs on it. */
async function measure(name, source, env) {
  const [home, file] = [join(folder, name), join(folder, `${name}.backup`)];
  console.log(`${name}: restore ${await cpa(home, env, 'restore', source)} ms`);
  const daemon = await Daemon.start(['serve'], home, env);
  const scrapes = [];
  const scrape = async () => {
    const text = await (await fetch(`${daemon.url}/metrics`)).text();
    if (!text.includes(`cpa_tasks{state="done"} ${flags.tasks}\n`))
      throw new Error(`Tasks are missing:\n${text}`);
  };
  while (scrapes.length < 11) scrapes.push(await timed(scrape));
  console.log(`${name}: /metrics ${median(scrapes)} ms, at worst ${Math.max(...scrapes)}`);
  console.log(`${name}: backup ${await cpa(home, env, 'backup', file)} ms, ${statSync(file).size >> 20} MB`);
  await daemon.stop();
}

try {
  await burst('wrong key', () => 'wrong');
  await burst('right key', ({ keys }) => keys.operator);
  const [origin, source] = [join(folder, 'origin'), join(folder, 'origin.backup')];
  await fill(origin);
  console.log(`The database has ${statSync(join(origin, 'data/server/control-plane.db')).size >> 20} MB`);
  await cpa(origin, {}, 'backup', source);
  await measure('SQLite', source, {});
  if (flags['database-url'])
    await measure('PostgreSQL', source, { CONTROL_PLANE_DATABASE_URL: flags['database-url'] });
} finally {
  await removeTree(folder);
}
