import { expect, test } from 'vitest';
import { sharedSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { commentsOf, probe, runsOf, untilBlocked } from '../support.js';

const site = sharedSite(({ env }) =>
  Object.assign(env, { CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '0.05', CONTROL_PLANE_AGENT_CONCURRENCY: '3' }),
);

test('a queued task becomes a published branch with its evidence', async () => {
  const task = site.task();
  const attempt = await task.attempt('echo new > new.txt; echo Added a file');
  task.expectHandedIn(attempt, ['A new.txt']);
  const copies = attempt.checkpoints
    .filter(({ kind }) => kind === 'execution.workspace')
    .map(({ data }) => data);
  expect(copies).toMatchObject([
    { workspaceKey: task.id, branch: task.branch, baseCommit: site.forge.first, reused: false },
    { head: task.tip, published: true },
  ]);
  expect(attempt.artifacts.map(({ type }) => type).sort()).toEqual(['commit', 'report', 'transcript']);
  expect(attempt.report).toContain('Added a file');
  expect(attempt.run.output.diffstat).toEqual({ files: 1, insertions: 1, deletions: 0 });
  expect(task.messages()[0]).toContain(`${task.id}: Do the work`);
  expect(site.daemon.log()).toContain(`"task":"${task.id}","run":"${attempt.run.id}"`);
});

test('a turn that changes nothing succeeds with no commit and no branch', async () => {
  const task = site.task();
  const { run, commit } = await task.attempt('echo Nothing to do');
  expect([run.status, commit, task.tip]).toEqual(['succeeded', undefined, null]);
});

test('several runs go on at once', async () => {
  const tasks = [site.task(), site.task(), site.task()];
  for (const task of tasks) await task.start(`echo x > ${task.id}.txt; pause`);
  for (const task of tasks) await task.paused();
  expect((await probe(site, '/health/ready')).body.details.lock.held).toBe(3);
  for (const task of tasks) task.resume();
  for (const task of tasks) task.expectHandedIn(await task.finished(), [`A ${task.id}.txt`]);
});

test('three failures in a row block the task, and a retry goes on from the kept copy', async () => {
  const task = site.task();
  await task.start('echo line >> tries.txt; echo broken >&2; exit 7');
  await untilBlocked(site, task.id);
  expect((await runsOf(site, task.id)).map(({ failureReason }) => failureReason)).toEqual(
    Array(3).fill(expect.stringMatching(/^executor_failed: .*7.*broken/)),
  );
  expect(await commentsOf(site, task.id)).toEqual([expect.stringContaining('failure 3 in a row')]);

  await task.start('true');
  await until(() => task.tip);
  expect(task.published('tries.txt')).toBe('line\nline\nline');
});

test('an agent that says it is blocked hands the task to a person, with its work saved', async () => {
  const task = site.task();
  const {
    run,
    commit,
    task: after,
  } = await task.attempt('echo half > half.txt; echo "Which API?" > "$CONTROL_PLANE_BLOCKED_FILE"');
  expect(run).toMatchObject({ failureReason: 'executor_blocked', output: { reason: 'Which API?' } });
  expect([after.systemStatusCategory, commit]).toEqual(['blocked', undefined]);
  expect(await commentsOf(site, task.id)).toEqual([
    'The run stopped without doing the work (executor_blocked): Which API?',
  ]);
  expect(task.messages()[0]).toContain('work in progress (executor_blocked)');
});

test('a cancel request stops the agent, saves its work, and leaves the task alone', async () => {
  const task = site.task();
  await task.start('echo half > half.txt; pause');
  await task.paused();
  const [{ id }] = await runsOf(site, task.id);
  await site.api.post(`/v1/runs/${id}:request-cancel`);
  const { run, artifacts, task: after } = await task.finished();
  expect(run).toMatchObject({ status: 'cancelled', failureReason: 'cancel_requested' });
  expect(await site.api.list(`/v1/runs/${id}/control-messages`)).toMatchObject([{ status: 'applied' }]);
  expect(artifacts.map(({ type }) => type)).toContain('transcript');
  expect(after.systemStatusCategory).toBe('blocked');
  expect(task.published('half.txt')).toBe('half');
});

test('a runner that loses its claim stops its agent, and pushes and posts nothing', async () => {
  const task = site.task();
  await task.start(
    'if test -e first.txt; then exit 0; fi; echo work > first.txt; pause; echo late > late.txt',
  );
  await task.paused();
  const lift = site.forgeHook('git log --format=%s "$(cut -d" " -f2)" | grep -q "^T-.*: Do the work"');
  const [{ id, claimId }] = await runsOf(site, task.id);
  await site.api.post(`/v1/claims/${claimId}:release`);
  await until(async () => (await runsOf(site, task.id))[1]?.status === 'succeeded');
  lift();
  expect((await site.api.get(`/v1/runs/${id}`)).failureReason).toMatch(/^(lease|ownership)_lost$/);
  expect(await site.api.list(`/v1/artifacts?runId=${id}`)).toEqual([]);
  expect(task.changes()).toEqual(['A first.txt']);
});

test('a task whose type names a skill that this runner lacks is left alone', async () => {
  const contract = {
    inputs: { type: 'object' },
    outputs: { type: 'object' },
    implementation: { protocol: 'local', entrypoint: 'nowhere:run' },
  };
  await site.api.post('/ext/skills', { name: 'elsewhere', version: '1', contract });
  await site.api.post('/ext/task-types', {
    key: 'by-skill',
    execution: { skill: 'elsewhere', version: '1' },
  });
  const left = site.task('LEFT', { typeKey: 'by-skill', priority: 'critical' });
  await left.start('true');
  await site.task().attempt('true');
  expect(await runsOf(site, left.id)).toEqual([]);
});

test('the probes and the metrics tell how the runner stands', async () => {
  await site.task().attempt('echo x > x.txt');
  const ready = await probe(site, '/health/ready');
  expect(ready.status).toBe(200);
  expect(Object.keys(ready.body.details)).toEqual(
    expect.arrayContaining(['lock', 'mirror', 'diskBudget', 'controlPlane', 'adapter', 'sandbox']),
  );
  expect(ready.text).not.toContain(site.folder);
  await expect
    .poll(async () => (await probe(site, '/metrics')).text)
    .toMatch(/^cpa_runs_total\{outcome="succeeded"\} [1-9]/m);
  const { text } = await probe(site, '/metrics');
  expect(text).toMatch(/^cpa_step_duration_seconds_count\{step="publish"\} [1-9]/m);
  expect(text).toMatch(/^cpa_pushes_owed 0/m);
  await expect
    .poll(() => site.api.list('/ext/runners'))
    .toMatchObject([{ status: { adapter: 'command', ready: true } }]);
});
