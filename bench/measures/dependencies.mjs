import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { baseline } from '../contenders/baseline.mjs';
import { warmDaemon } from '../contenders/daemon.mjs';
import { recordProtocol, Replay } from '../contenders/protocol.mjs';
import { plain, reuse, sandcastle, withHardLinks, withSetup } from '../contenders/trees.mjs';
import { Arena } from '../lib/arena.mjs';
import { ControlPlane } from '../lib/control-plane.mjs';
import { number, ratioRow } from '../lib/figures.mjs';
import { progress, quote, removeTree, run } from '../lib/shell.mjs';
import { idleSince } from '../lib/usage.mjs';
import { interleave, moveBase, timeTask } from './rounds.mjs';

const ROUNDS = 3;
/** Longer than the daemon takes to notice that its spare is behind. */
const LOOK_MS = 600;
const TASKS_FOR_SHARE = 6;
const TASKS_PER_MOVE = 3;

/** Claim to agent started on npm projects, when the agent needs their dependencies. */
export async function measureDependencies(folder, _source, { projects }) {
  const recording = await recordProtocol(join(folder, 'recording'));
  const rows = [];
  for (const project of projects) {
    rows.push(...(await measureProject(join(folder, 'project'), project, recording)));
    await removeTree(join(folder, 'project'));
  }
  return rows;
}

async function measureProject(folder, project, recording) {
  const arena = await Arena.create(folder, project);
  arena.needs = 'node_modules/.package-lock.json';
  const registry = await run('npm', ['config', 'get', 'registry'], { env: process.env });
  const flags = `--registry ${quote(registry)} --cache ${quote(join(arena.home, '.npm'))} --prefer-offline --ignore-scripts --no-audit --no-fund --no-update-notifier`;
  const [install, update] = [`npm ci ${flags}`, `npm install --no-save ${flags}`];
  const runnerFile = (more) =>
    arena.forge.add('.agents/runner.yaml', JSON.stringify({ version: 1, setup: install, ...more }));
  await runnerFile({ setupInputs: ['package.json', 'package-lock.json'] });

  const template = join(folder, 'template');
  await run('git', ['clone', '-q', arena.forge.path, template]);
  await run('sh', ['-c', install], { cwd: template });
  const installed = (await run('find', ['node_modules', '-type', 'f'], { cwd: template })).split('\n').length;
  const title = `${number(installed)} installed files`;
  progress(title);

  const replay = await Replay.open(recording, await ControlPlane.serve(join(folder, 'server')));
  const daemon = preparing(await warmDaemon(arena));
  const rivals = [
    ['a fresh worktree and install', withSetup(plain, install), 100],
    ['Sandcastle with its setup hook', sandcastle(install), 100],
    ['reuse with an incremental install', withSetup(reuse(false, 'node_modules'), update), 5],
    ['a hard-linked template', withHardLinks(plain, join(template, 'node_modules')), 5],
  ];
  const contenders = [daemon];
  for (const [name, trees] of rivals) contenders.push(await baseline(name, arena, replay, trees));
  await interleave(arena, contenders, 2, ({ name }) => /^(daemon|reuse)/.test(name));
  const samples = await interleave(arena, contenders, ROUNDS);
  const started = (name) => samples[name].map((sample) => sample.started);

  const withInputs = await preparedShare(arena, daemon);
  await runnerFile({});
  await timeTask(arena, daemon);
  const withoutInputs = await preparedShare(arena, daemon);
  replay.close();
  await Promise.all([daemon.stop(), replay.controlPlane.stop()]);
  return [
    ...rivals.map(([name, , target]) =>
      ratioRow(`${title}: claim to agent started, against ${name}`, started('daemon'), started(name), target),
    ),
    [
      `${title}: tasks that skipped \`setup\`, the base moving just before one in ${TASKS_PER_MOVE}`,
      `${withInputs} with \`setupInputs\`, ${withoutInputs} without`,
      '',
      '',
    ],
  ];
}

/** The daemon prepares its next spare after a task, and no other contender is timed meanwhile. */
function preparing(contender) {
  const { url, pid } = contender.daemon;
  const hasSpare = async () =>
    /^cpa_prepared_spares [1-9]/m.test(await (await fetch(`${url}/metrics`)).text());
  return {
    ...contender,
    async work(ids) {
      const done = await contender.work(ids);
      do await sleep(LOOK_MS);
      while (!(await hasSpare()));
      await idleSince(pid);
      return done;
    },
  };
}

async function preparedShare(arena, contender) {
  let prepared = 0;
  for (let index = 0; index < TASKS_FOR_SHARE; index++) {
    if (index % TASKS_PER_MOVE === 0) await moveBase(arena);
    const { task } = await timeTask(arena, contender);
    if (await contender.controlPlane.skippedSetup(task)) prepared++;
  }
  return `${prepared} of ${TASKS_FOR_SHARE}`;
}
