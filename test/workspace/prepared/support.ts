import { execa } from 'execa';
import { readRunnerFile } from '../../../src/modules/config/read-runner-file.js';
import { DiskBudget } from '../../../src/modules/workspace/budget/disk-budget.js';
import { Arrivals } from '../../../src/modules/workspace/prepared/arrivals.js';
import { PreparedStock } from '../../../src/modules/workspace/prepared/prepared-stock.js';
import { SetupMarks } from '../../../src/modules/workspace/setup/setup-marks.js';
import { MirrorRegistry } from '../../../src/modules/mirror/mirror-registry.js';
import { resolveBase } from '../../../src/modules/mirror/base.js';
import { openPool } from '../pool.js';

export const runnerFile = (setup: string, setupInputs?: string[]) => ({
  '.agents/runner.yaml': JSON.stringify({ version: 1, setup, setupInputs }),
});

async function setupAhead(read) {
  const file = await readRunnerFile(read);
  return file?.setup ? { command: file.setup, inputs: file.setupInputs } : null;
}

/** A pool with a runner's part in preparing spares. `setups` has the place of each `setup` that has run. */
export async function openPreparing(...given: Parameters<typeof openPool>) {
  const pool = await openPool(...given);
  const { app, config } = pool;
  const [repository] = config.repositories;
  const setups: ('ahead' | 'run')[] = [];
  const run = (command: string, cwd: string, cancelSignal?: AbortSignal) =>
    execa('sh', ['-ec', command], {
      cwd,
      cancelSignal,
      extendEnv: false,
      env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' },
    });
  const runSetup = async (command, { path, signal }) => (
    setups.push('ahead'),
    await run(command, path, signal),
    null
  );

  const chooseNeighbours = async () => config.repositories.slice(1).map(({ key }) => key);

  const look = async (signal = new AbortController().signal) => {
    const order = { pool: config, repository, setupAhead, chooseNeighbours, runSetup };
    await app.get(PreparedStock).tend(order, { wanted: 1, isIdle: true, signal });
    await app.get(DiskBudget).settle();
  };
  /** What an idle runner does in a few looks, once the base has been fetched. */
  const tend = async (looks = 3, signal?: AbortSignal) => {
    await resolveBase(await app.get(MirrorRegistry).open(repository.source), { ref: 'HEAD' });
    await app.get(Arrivals).settle();
    while (looks-- > 0) await look(signal);
  };
  /** Gets a task as far as its agent. */
  const start = async (publicId: string, request = {}) => {
    const workspace = await pool.acquire(publicId, { setupAhead, chooseNeighbours, ...request });
    const plan = await setupAhead(workspace.readBaseFile);
    if (plan && !workspace.setupAhead) {
      setups.push('run');
      await app.get(SetupMarks).around(workspace, () => run(plan.command, workspace.path));
    }
    return workspace;
  };
  /** Hands in what the agent left, and answers the evidence. */
  const handIn = async (workspace) => {
    const evidence = await pool.publisher.commit(workspace, { title: 'Work' });
    await pool.publisher.push(workspace, evidence, { confirm: async () => {} });
    await pool.release(workspace, 'succeeded');
    await app.get(Arrivals).settle();
    return evidence;
  };
  return { ...pool, setups, look, tend, start, handIn, setupAhead };
}
