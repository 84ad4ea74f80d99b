import { join } from 'node:path';
import { ControlPlane } from '../lib/control-plane.mjs';
import { Daemon } from '../lib/daemon.mjs';
import { removeTree } from '../lib/shell.mjs';
import { idleSince } from '../lib/usage.mjs';

/** `cpa run`, against a `cpa serve` of its own. `work` does some tasks and answers them with the time when all was done. */
export async function warmDaemon(arena, { name = 'daemon', env = {}, server, main } = {}) {
  const folder = join(arena.folder, name);
  const controlPlane = server ?? (await ControlPlane.serve(join(folder, 'server'), main));
  const settings = { ...arena.settings(await arena.mirrors(name)), ...controlPlane.runnerEnv, ...env };
  const daemon = await Daemon.start(['run'], folder, settings, main);
  return {
    name,
    daemon,
    controlPlane,
    async work(ids) {
      const tasks = [];
      for (const id of ids) tasks.push(await controlPlane.addTask(id));
      for (const id of ids) await daemon.logged('Run succeeded', id);
      return { tasks, endedAt: await idleSince(daemon.pid) };
    },
    stop: () => daemon.stop().then(() => controlPlane.stop()),
  };
}

/** A new process with an empty pool for each task, which is already waiting when the process starts. */
export function coldDaemon(arena, controlPlane) {
  const name = 'daemon, no spare';
  return {
    name,
    controlPlane,
    async work([id]) {
      const settings = { ...arena.settings(await arena.mirrors('cold')), ...controlPlane.runnerEnv };
      const task = await controlPlane.addTask(id);
      const daemon = await Daemon.start(['run'], join(arena.folder, 'cold'), settings);
      await daemon.logged('Run succeeded', id);
      await daemon.stop();
      await removeTree(join(arena.folder, 'cold'));
      return { tasks: [task] };
    },
    stop: () => {},
  };
}
