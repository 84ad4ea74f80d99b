import { join } from 'node:path';
import { Arena } from '../lib/arena.mjs';
import { MAIN } from '../lib/daemon.mjs';
import { ratioRow, spread } from '../lib/figures.mjs';
import { run } from '../lib/shell.mjs';

const WARM_UP = 2;
const ROUNDS = 9;

/** A whole `cpa exec`, from its start to its exit, with the data folder of the one before. */
export async function measureExec(folder, source, { beside }) {
  const arena = await Arena.create(folder, source);
  const builds = beside ? [MAIN, beside] : [MAIN];
  const samples = builds.map(() => []);
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const [index, main] of builds.entries()) {
      const id = arena.nextId();
      const env = {
        ...arena.agentSettings,
        GIT_CONFIG_GLOBAL: undefined,
        CONTROL_PLANE_DATA_DIR: join(folder, `data-${index}`),
      };
      const began = performance.now();
      await run(
        process.execPath,
        [main, 'exec', 'Make a small edit', '--id', id, '--repo', arena.forge.path],
        { env },
      );
      if (round >= WARM_UP) samples[index].push(performance.now() - began);
      await arena.forge.check(id);
    }
  }
  const [ours, theirs] = samples;
  return [
    theirs
      ? ratioRow('A whole `cpa exec`, against the other build', ours, theirs)
      : ['A whole `cpa exec`', `${spread(ours)} ms`, '', ''],
  ];
}
