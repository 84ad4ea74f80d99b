// Claims per second and their latency, with simulated runners against real `cpa serve` processes. Build first.
// It uses SQLite, or the empty PostgreSQL database that --database-url names.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { Pool } from 'undici';
import { copyFinishedTask } from './claims-history.mjs';

const MAIN = fileURLToPath(new URL('../dist/main.js', import.meta.url));
const CLOCK_TICK_MS = 10;

const { values: flags } = parseArgs({
  options: {
    runners: { type: 'string', default: '200' },
    tasks: { type: 'string', default: '2000' },
    servers: { type: 'string', default: '1' },
    finished: { type: 'string', default: '0' },
    'database-url': { type: 'string' },
    // Every runner reads the head of one queue and races for it. Otherwise each is handed its next task.
    race: { type: 'boolean', default: false },
  },
});
const databaseUrl = flags['database-url'];
if (!databaseUrl && flags.servers !== '1') throw new Error('Several servers need --database-url.');
const folder = mkdtempSync(join(tmpdir(), 'cpa-claims-'));
const children = [];
let latencies = {};

async function startServer(number) {
  const dataDir = join(folder, `server-${number}`);
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    CONTROL_PLANE_DATA_DIR: dataDir,
    CONTROL_PLANE_DATABASE_URL: databaseUrl,
    CONTROL_PLANE_AGENT_PORT: '0',
  };
  const child = execa(process.execPath, [MAIN, 'serve'], { env, extendEnv: false, reject: false });
  children.push(child);
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => {
      if (line.includes('"msg":"Listening"')) resolve(JSON.parse(line).url);
    });
    void child.then(({ stderr }) => reject(new Error(stderr)));
  });
  return {
    dataDir,
    pool: new Pool(url),
    key: readFileSync(join(dataDir, 'server', 'runner.key'), 'utf8').trim(),
  };
}

async function call({ pool, key }, name, path, body) {
  const began = performance.now();
  const headers = {
    authorization: `Bearer ${key}`,
    ...(body && { 'content-type': 'application/json', 'idempotency-key': randomUUID() }),
  };
  const response = await pool.request({
    method: body ? 'POST' : 'GET',
    path: `/api/v1${path}`,
    headers,
    body: JSON.stringify(body),
  });
  const answer = await response.body.json();
  const lost =
    name === 'claim' && ['task_already_claimed', 'task_not_claimable'].includes(answer.error?.code);
  (latencies[lost ? 'lost claim' : name] ??= []).push(performance.now() - began);
  if (answer.error && !lost) throw new Error(`${name}: ${answer.error.message}`);
  return lost ? null : answer;
}

/** The writes of a run whose agent takes no time. */
async function runTask(server, sessionId, { id }) {
  const claim = await call(server, 'claim', `/tasks/${id}:claim`, { sessionId });
  if (!claim) return false;
  const run = await call(server, 'start-run', `/tasks/${id}:start-run`, {
    claimId: claim.id,
    fencingToken: claim.fencingToken,
  });
  await call(server, 'checkpoint', `/runs/${run.id}/checkpoints`, {
    kind: 'execution.workspace',
    data: { branch: 'task/x' },
  });
  await call(server, 'context', `/runs/${run.id}/context`);
  await call(server, 'artifact', '/artifacts', {
    type: 'commit',
    name: 'commit',
    runId: run.id,
    metadata: { published: true },
  });
  await call(server, 'succeed', `/runs/${run.id}:succeed`, {});
  return true;
}

async function simulateRunner(server, sessionId, backlog) {
  for (;;) {
    const { items } = await call(server, 'queue', '/work/available?limit=25');
    const choices = flags.race ? items.sort(() => Math.random() - 0.5) : backlog.splice(0, 1);
    if (choices.length === 0) return;
    for (const task of choices) if (await runTask(server, sessionId, task)) break;
  }
}

const openSession = async (server) =>
  (await call(server, 'session', '/sessions', { clientName: 'bench', ttlSeconds: 3600 })).id;
const addTask = (server) =>
  call(server, 'create', '/tasks', { title: 'Add retries', description: 'Some words. '.repeat(20) });

function serverCpuMs() {
  const ticks = children.flatMap(({ pid }) =>
    readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ').slice(11, 13),
  );
  return ticks.reduce((sum, count) => sum + Number(count) * CLOCK_TICK_MS, 0);
}

function report(seconds, cpuMs) {
  const claims = latencies.claim.length;
  const requests = Object.values(latencies).flat().length;
  const at = (times, share) => Number(times[Math.floor((times.length - 1) * share)].toFixed(1));
  const rows = Object.entries(latencies).map(([name, times]) => {
    times.sort((a, b) => a - b);
    return [name, { calls: times.length, 'median ms': at(times, 0.5), 'p99 ms': at(times, 0.99) }];
  });
  console.table(Object.fromEntries(rows));
  console.log(
    `${(claims / seconds).toFixed(0)} claims/s, ${(requests / seconds).toFixed(0)} requests/s over ${seconds.toFixed(1)} s`,
  );
  console.log(
    `Server CPU: ${(cpuMs / claims).toFixed(2)} ms a task, ${(cpuMs / requests).toFixed(2)} ms a request`,
  );
  const peaks = children.map(
    ({ pid }) => /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1],
  );
  console.log(
    `Server memory at its peak: ${peaks.map((kilobytes) => Math.round(kilobytes / 1024)).join(' and ')} MB`,
  );
  if (claims !== Number(flags.tasks)) throw new Error(`${flags.tasks} tasks were claimed ${claims} times.`);
}

try {
  const servers = await Promise.all(
    Array.from({ length: Number(flags.servers) }, (_, number) => startServer(number)),
  );
  const [first] = servers;
  if (Number(flags.finished) > 0) {
    await runTask(first, await openSession(first), await addTask(first));
    await copyFinishedTask({ dataDir: first.dataDir, databaseUrl }, Number(flags.finished));
  }
  const backlog = [];
  while (backlog.length < Number(flags.tasks)) backlog.push(await addTask(first));
  const runners = [];
  while (runners.length < Number(flags.runners)) {
    const server = servers[runners.length % servers.length];
    runners.push([server, await openSession(server)]);
  }
  latencies = {};
  const [began, cpuBefore] = [performance.now(), serverCpuMs()];
  await Promise.all(runners.map(([server, sessionId]) => simulateRunner(server, sessionId, backlog)));
  report((performance.now() - began) / 1000, serverCpuMs() - cpuBefore);
} finally {
  for (const child of children) child.kill();
  await Promise.all(children);
  rmSync(folder, { recursive: true });
}
