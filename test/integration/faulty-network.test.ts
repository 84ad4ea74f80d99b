import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFailed } from 'vitest';
import { startDaemon } from '../support/cpa.js';
import { createForge } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';
import { atRandom, type Fault, FAULTS, faultyProxy } from '../support/faulty-proxy.js';

const SEED = process.env.CPA_TEST_SEED ?? '1';
const TASKS = Number(process.env.CPA_TEST_TASKS ?? 12);

/** Two runners work and merge through the proxy. The operator, who approves all, talks to the server directly. */
async function expectEachTaskOnce(count: number, choose: (call: string, key?: string) => Fault | null) {
  const folder = scratch();
  const forge = createForge(folder);
  const server = await startServer();
  const { operator } = server;
  const proxy = await faultyProxy(server.url, choose);
  const turns = join(folder, 'turns');
  const runners = await Promise.all(
    ['one', 'two'].map((name) => {
      mkdirSync(join(folder, name));
      return startDaemon(join(folder, name), ['run'], {
        CONTROL_PLANE_SERVER: proxy.url,
        CONTROL_PLANE_API_KEY: server.keys.runner,
        CONTROL_PLANE_AGENT_REPO: `file://${forge.path}`,
        CONTROL_PLANE_AGENT_ADAPTER: 'command',
        CONTROL_PLANE_COMMAND: `echo $CONTROL_PLANE_TASK_PUBLIC_ID | tee -a ${turns} $CONTROL_PLANE_TASK_PUBLIC_ID.txt`,
        CONTROL_PLANE_SKILLS_LOCAL_PACKAGES: 'git.merge@1',
        CONTROL_PLANE_AGENT_CONCURRENCY: '3',
        CONTROL_PLANE_AGENT_POLL: '0.2',
        CONTROL_PLANE_AGENT_MIN_FREE_DISK: '1MB',
      });
    }),
  );
  onTestFailed(() => runners.forEach((runner) => console.error(runner.log())));

  const tasks = await Promise.all(
    Array.from({ length: count }, (_, number) =>
      operator.tasks.create({ title: `Task ${number}`, typeKey: 'coding-task' }),
    ),
  );
  const approveAndCount = async () => {
    for (const { id } of (await operator.approvals.list({ status: 'pending' })).items)
      await operator.approvals.approve(id);
    return (await operator.tasks.list({ systemStatusCategory: 'terminal_success', limit: 200 })).items.length;
  };
  await expect.poll(approveAndCount, { timeout: 240_000, interval: 200 }).toBe(count);
  expect(await Promise.all(runners.map(async (runner) => (await runner.stop()).exitCode))).toEqual([0, 0]);
  await proxy.lateRequests();

  expect(readFileSync(turns, 'utf8').trim().split('\n').sort()).toEqual(
    tasks.map(({ publicId }) => publicId).sort(),
  );
  expect(forge.git('rev-list', '--count', '--merges', 'main')).toBe(String(count));
  for (const { id: taskId, publicId } of tasks) {
    const runs = (await operator.runs.list({ taskId })).items;
    expect(runs).toMatchObject([
      {
        status: 'succeeded',
        output: { commit: forge.git('rev-parse', `task/${publicId}`), published: true },
      },
    ]);
    const [artifacts, checkpoints, actions] = await Promise.all([
      operator.artifacts.list({ taskId, runId: runs[0].id }),
      operator.runs.checkpoints(runs[0].id),
      operator.runs.actions(runs[0].id),
    ]);
    expect(artifacts.items.map(({ type }) => type).sort()).toEqual(['commit', 'report', 'transcript']);
    expect(checkpoints.items.filter(({ kind }) => kind === 'execution.workspace')).toHaveLength(2);
    expect(actions.items).toMatchObject([{ action: 'command.turn', status: 'completed' }]);
    expect(forge.git('show', `main:${publicId}.txt`)).toBe(publicId);
  }
}

it('runs, reports and merges each task once when a third of all requests meet a fault', async () => {
  const [choose, met] = [atRandom(SEED), new Set<Fault | null>()];
  await expectEachTaskOnce(TASKS, () => {
    const fault = choose();
    met.add(fault);
    return fault;
  });
  expect([...met]).toEqual(expect.arrayContaining([...FAULTS]));
});

it('does so when the first answer to every write is lost', async () => {
  const keys = new Set<string>();
  await expectEachTaskOnce(3, (_call, key) =>
    key && !keys.has(key) && keys.add(key) ? 'lose answer' : null,
  );
});
