import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { warmDaemon } from '../contenders/daemon.mjs';
import { Arena } from '../lib/arena.mjs';
import { ControlPlane } from '../lib/control-plane.mjs';
import { Daemon } from '../lib/daemon.mjs';
import { number, verdict } from '../lib/figures.mjs';
import { quote } from '../lib/shell.mjs';
import { megabytes } from '../lib/usage.mjs';

const IDLE_MS = 3000;
const RUNS_AT_ONCE = 32;
/** Kubernetes gives a probe this long unless told otherwise. */
const PROBE_LIMIT_MS = 1000;

export async function measureIdleMemory(folder, source) {
  const arena = await Arena.create(folder, source);
  const runner = await warmDaemon(arena);
  const resting = () => sleep(IDLE_MS).then(() => megabytes(runner.daemon.pid, 'VmRSS'));
  const fresh = await resting();
  await runner.work(Array.from({ length: 10 }, () => arena.nextId()));
  const used = await resting();
  await runner.stop();
  return [
    [
      'Memory of an idle `cpa run`',
      `${number(fresh)} MB; ${number(used)} MB after 10 tasks`,
      'under 150 MB',
      verdict(Math.max(fresh, used) < 150),
    ],
  ];
}

export async function measureManyRuns(folder, source) {
  const arena = await Arena.create(folder, source);
  const go = join(arena.home, 'go');
  const env = {
    CONTROL_PLANE_AGENT_CONCURRENCY: `${RUNS_AT_ONCE}`,
    CONTROL_PLANE_COMMAND: `${arena.agent}; until test -e ${quote(go)}; do sleep 0.5; done`,
  };
  const release = setInterval(
    () => readdirSync(arena.stamps).length === RUNS_AT_ONCE && writeFileSync(go, ''),
    200,
  );
  const row = await underLoad(`${RUNS_AT_ONCE} runs at once`, arena, env, RUNS_AT_ONCE);
  clearInterval(release);
  return [row];
}

export async function measureFlood(folder, source) {
  const floods = {
    'in lines': `yes 'Compiling module 17 of 4096, with no warnings so far' | head -c 1000000000`,
    'in one line': `head -c 1000000000 /dev/zero | tr '\\0' x`,
  };
  const rows = [];
  for (const [name, flood] of Object.entries(floods)) {
    const arena = await Arena.create(join(folder, `${rows.length}`), source);
    rows.push(
      await underLoad(
        `an agent that prints 1 GB ${name}`,
        arena,
        { CONTROL_PLANE_COMMAND: `${flood}; ${arena.agent}` },
        1,
      ),
    );
  }
  return rows;
}

/** The peak memory of `cpa up`, which is the server too, and how its probes answer meanwhile. */
async function underLoad(load, arena, env, count) {
  const daemon = await Daemon.start(['up'], join(arena.folder, 'up'), {
    ...arena.settings(await arena.mirrors('up')),
    ...env,
  });
  const controlPlane = new ControlPlane(daemon);
  while (!(await probe(daemon, 'ready')).ok) await sleep(100);
  const probes = [];
  const probing = setInterval(() => probes.push(probe(daemon, 'live'), probe(daemon, 'ready')), 250);
  const began = Date.now();
  const ids = Array.from({ length: count }, () => arena.nextId());
  await Promise.all(ids.map((id) => controlPlane.addTask(id).then(() => daemon.logged('Run succeeded', id))));
  const seconds = (Date.now() - began) / 1000;
  clearInterval(probing);
  const answers = await Promise.all(probes);
  const peak = megabytes(daemon.pid, 'VmHWM');
  await daemon.stop();
  for (const id of ids) await arena.forge.check(id);

  const good = answers.filter(({ ok }) => ok).length;
  const slowest = Math.max(...answers.map(({ time }) => time));
  return [
    `Peak memory of \`cpa up\` with ${load}`,
    `${number(peak)} MB, over ${number(seconds, 1)} s; ${good} of ${answers.length} probes answered 200, the slowest in ${number(slowest)} ms`,
    'under 400 MB, probes within 1 s',
    verdict(peak < 400 && good === answers.length && slowest < PROBE_LIMIT_MS),
  ];
}

async function probe({ url }, name) {
  const began = performance.now();
  const ok = await fetch(`${url}/health/${name}`).then(
    (response) => response.text().then(() => response.ok),
    () => false,
  );
  return { ok, time: performance.now() - began };
}
