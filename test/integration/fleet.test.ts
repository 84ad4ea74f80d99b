import { execFileSync } from 'node:child_process';
import { readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { startFleet } from '../support/fleet.js';
import { groupBy } from '../support/group-by.js';

type Fleet = Awaited<ReturnType<typeof startFleet>>;

const TASKS = Number(process.env.CPA_FLEET_TASKS ?? 40);
/** A round of faults comes with each so many tasks. With fewer, the fleet would stand idle while leases run out. */
const BATCH = 400;
const PATIENCE = { timeout: 240_000, interval: 250 };

const add = ({ operator }: Fleet, publicId: string, priority = 'medium') =>
  operator.post('/ext/tasks', { publicId, title: publicId, typeKey: 'coding-task', priority });

/** Resolves with the pending review. */
const handedIn = ({ operator }: Fleet, { id }: { id: string }) =>
  vi.waitUntil(async () => {
    if ((await operator.get(`/tasks/${id}`)).status === 'blocked') {
      throw new Error(`A task is blocked: ${JSON.stringify(await operator.items(`/tasks/${id}/comments`))}`);
    }
    return (await operator.items(`/approvals?taskId=${id}&status=pending`))[0];
  }, PATIENCE);

/** Starts a task whose agent stops half-way, and tells which runner has it. */
async function hold(fleet: Fleet, publicId: string) {
  const task = await add(fleet, publicId, 'critical');
  const holder = await vi.waitFor(() => readlinkSync(join(fleet.gates, publicId, 'holder')), PATIENCE);
  return {
    task,
    holder,
    runner: fleet.runners[Number(holder)],
    letGo: () => writeFileSync(join(fleet.gates, publicId, 'go'), ''),
  };
}

/** Its agent finishes while it is frozen, so it wakes with work to hand in and no right to. */
async function freezePastLease(fleet: Fleet, round: number) {
  const { task, holder, runner, letGo } = await hold(fleet, `HELD-frozen-${round}`);
  runner.freeze();
  letGo();
  await handedIn(fleet, task);
  runner.thaw();
  expect(fleet.forge.git('show', `task/${task.publicId}:${task.publicId}.txt`)).not.toBe(holder);
}

/** The task is then rejected while its second runner is away, so that a third has only the forge to go on from. */
async function killMidRun(fleet: Fleet, round: number) {
  const { forge, operator } = fleet;
  const { task, runner, letGo } = await hold(fleet, `HELD-killed-${round}`);
  await runner.kill();
  letGo();
  const review = await handedIn(fleet, task);

  const branch = `task/${task.publicId}`;
  const published = forge.git('rev-parse', branch);
  const author = forge.git('show', `${branch}:${task.publicId}.txt`).split('\n').at(-1);
  const absent = fleet.runners[Number(author)];
  absent.freeze();
  await operator.post(`/approvals/${review.id}:reject`, { comment: 'Once more.' });
  await handedIn(fleet, task);
  absent.thaw();
  expect(forge.git('rev-list', branch).split('\n').slice(1)).toContain(published);
  expect(forge.git('show', `${branch}:${task.publicId}.txt`).split('\n').at(-1)).not.toBe(author);
  await runner.restart();
}

async function restartServerAndDatabase({ servers, postgres, operator }: Fleet, round: number) {
  const server = servers[round % 2];
  await server.kill();
  await server.restart();
  await postgres.crash();
  await sleep(1000);
  await postgres.start();
  await vi.waitFor(() => operator.get('/tasks?limit=1'), PATIENCE);
}

/**
 * Waits for the tasks, and moves their branches from the forge into `tips`. Git lists all branches at each push, so
 * thousands of them would slow the forge down. A late push makes its branch anew, which the audit then finds.
 */
async function settle(fleet: Fleet, tasks: { id: string; publicId: string }[], tips: Map<string, string>) {
  for (const task of tasks) await handedIn(fleet, task);
  const all = branchesOf(fleet);
  const settled = tasks.map(({ publicId }) => [publicId, all.get(publicId)!] as const);
  const input = settled.map(([publicId, tip]) => `delete refs/heads/task/${publicId} ${tip}\n`).join('');
  execFileSync('git', ['update-ref', '--stdin'], { cwd: fleet.forge.path, input });
  for (const [publicId, tip] of settled) tips.set(publicId, tip);
}

function branchesOf({ forge }: Fleet) {
  const lines = forge.git('for-each-ref', '--format=%(refname:lstrip=3) %(objectname)', 'refs/heads/task');
  return new Map(lines.split('\n').map((line) => line.split(' ') as [string, string]));
}

it(
  'hands in every task exactly once while runners, servers and the database fail',
  { timeout: 600_000 + TASKS * 2000 },
  async () => {
    const fleet = await startFleet();
    const began = Date.now();
    const rounds = Math.ceil(TASKS / BATCH);
    const tips = new Map<string, string>();
    let earlier = [];
    for (let round = 0; round < rounds; round++) {
      const count = Math.min(BATCH, TASKS - round * BATCH);
      const tasks = [];
      // Each fault gets a third of the batch, so that it strikes a fleet at work.
      for (const [third, fault] of [restartServerAndDatabase, freezePastLease, killMidRun].entries()) {
        const first = tasks.length;
        while (tasks.length < (count * (third + 1)) / 3)
          tasks.push(await add(fleet, `TASK-${round}-${tasks.length}`));
        await handedIn(fleet, tasks[first]);
        await fault(fleet, round);
      }
      // The batch before this one, so that the fleet does not stand idle while a last task waits out a lease.
      await settle(fleet, earlier, tips);
      earlier = tasks;
      const seconds = Math.round((Date.now() - began) / 1000);
      if (rounds > 1) process.stdout.write(`Round ${round + 1} of ${rounds}, ${seconds} s\n`);
    }
    for (const task of earlier) await handedIn(fleet, task);

    const [tasks, runs, artifacts, approvals] = await Promise.all(
      ['tasks', 'runs', 'artifacts', 'approvals'].map(fleet.records),
    );
    const [runsOf, approvalsOf] = [runs, approvals].map((all) => groupBy(all, ({ taskId }) => taskId));
    const artifactsById = new Map(artifacts.map((artifact) => [artifact.id, artifact]));
    for (const [publicId, tip] of branchesOf(fleet)) {
      expect(tips.has(publicId), `${publicId} was pushed after its hand-in`).toBe(false);
      tips.set(publicId, tip);
    }
    expect(tasks.length).toBe(TASKS + 2 * rounds);
    for (const { id, publicId, verification } of tasks) {
      const own = runsOf.get(id)!;
      const handIns = own.filter(({ status, output }) => status === 'succeeded' && !output.pushOwed);
      const reviewed = approvalsOf.get(id)!.map(({ artifactId }) => artifactsById.get(artifactId));
      expect(verification.status, publicId).toBe('waiting_human');
      expect(handIns, publicId).toHaveLength(publicId.startsWith('HELD-killed') ? 2 : 1);
      expect(handIns.at(-1), publicId).toBe(own.at(-1));
      expect(
        reviewed.map(({ runId }) => runId),
        publicId,
      ).toEqual(handIns.map((run) => run.id));
      expect(tips.get(publicId), publicId).toBe(reviewed.at(-1).metadata.commit);
      if (publicId.startsWith('HELD')) expect(own[0].status, publicId).toBe('failed');
    }

    const outcomes: Record<string, number> = {};
    for (const { failureReason, status } of runs)
      outcomes[failureReason ?? status] = (outcomes[failureReason ?? status] ?? 0) + 1;
    console.log(`${tasks.length} tasks; their runs: ${JSON.stringify(outcomes)}`);
  },
);
