import { join } from 'node:path';
import { baseline } from '../contenders/baseline.mjs';
import { coldDaemon, warmDaemon } from '../contenders/daemon.mjs';
import { Replay } from '../contenders/protocol.mjs';
import { plain, reuse, sandcastle } from '../contenders/trees.mjs';
import { Arena } from '../lib/arena.mjs';
import { ControlPlane } from '../lib/control-plane.mjs';
import { median, number } from '../lib/figures.mjs';
import { progress, removeTree } from '../lib/shell.mjs';
import { backToBack, interleave } from './rounds.mjs';
import { sizeClass } from './targets.mjs';

export const BASELINES = {
  plain: { name: 'plain', trees: plain },
  sandcastle: { name: 'Sandcastle', trees: sandcastle() },
  reuse: { name: 'reuse', trees: reuse(false) },
  early: { name: 'reuse, cleaned early', trees: reuse(true) },
};

/** Compares the daemon with the baselines on one repository. */
export async function measureSpeed(folder, source, neighbours, recording, options) {
  const arena = await Arena.create(folder, source, neighbours);
  const files = arena.forge.fileCount;
  const plan = { ...sizeClass(files).plan, ...options.plan };
  const title = `${number(files)} files${neighbours ? ` and ${neighbours} neighbours` : ''}`;
  progress(`${title}: milliseconds from the claim to the agent's start / to the hand-in`);

  const controlPlane = await ControlPlane.serve(join(folder, 'server'));
  const replay = await Replay.open(recording, controlPlane);
  const daemon = await warmDaemon(arena, { env: options.steps ? { CONTROL_PLANE_LOG_LEVEL: 'debug' } : {} });
  const cold = coldDaemon(arena, controlPlane);
  const other =
    options.beside && (await warmDaemon(arena, { name: 'daemon, other build', main: options.beside }));
  const standing = other ? [daemon, other] : [daemon];
  for (const { name, trees } of options.against.map((key) => BASELINES[key]))
    standing.push(await baseline(name, arena, replay, trees));

  // Those that keep no tree between tasks have nothing to warm but code and caches, which one round does.
  const keepsTree = ({ name }) => /^(daemon|reuse)/.test(name);
  await interleave(
    arena,
    standing,
    plan.warmUp,
    (contender, round) => keepsTree(contender) || round < plan.warmUp - 2,
  );
  const samples = await interleave(
    arena,
    [...standing, cold],
    plan.rounds,
    (contender, round) => contender !== cold || round < plan.cold,
  );
  const perMinute = {};
  for (const contender of plan.batch > 0 ? standing : []) {
    if (/^(daemon|plain$|reuse$)/.test(contender.name))
      perMinute[contender.name] = await backToBack(arena, contender, plan.batch);
  }

  replay.close();
  await Promise.all([...standing.map((contender) => contender.stop()), controlPlane.stop()]);
  await removeTree(folder);
  return {
    title,
    files,
    neighbours,
    plan,
    samples,
    perMinute,
    steps: stepTimes(daemon.daemon.lines, samples.daemon),
  };
}

/** The median milliseconds of each step of the daemon's runs, which it logs at the level `debug`. */
function stepTimes(log, samples) {
  const durations = {};
  for (const { id } of samples) {
    const steps = log.filter(({ msg, task }) => msg === 'Step' && task === id);
    steps
      .slice(1)
      .forEach(({ time }, index) =>
        (durations[steps[index].step] ??= []).push(Date.parse(time) - Date.parse(steps[index].time)),
      );
  }
  return Object.entries(durations).map(([step, values]) => [step, median(values)]);
}
