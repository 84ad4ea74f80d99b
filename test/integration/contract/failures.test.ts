import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { writeFiles } from '../../support/repositories.js';
import { deployment, WAITS } from './support.js';
import { Refusal } from './taimen/records.js';
import { addArtifact, addControlMessage } from './taimen/runs.js';
import { addInvocation, addSkill } from './taimen/skills.js';

const waiting = { customFields: { shell: WAITS } };
const waitingOnce = { customFields: { shell: `[ "$ATTEMPT" = 1 ] || touch go; ${WAITS}` } };

describe('a run that does not end well', () => {
  it('is handed to a person when its agent is blocked, and goes on after `task retry`', async () => {
    const { db, describeAgent, assign, start, settled, operator, published } = await deployment({
      terse: true,
    });
    describeAgent();
    const task = assign({ customFields: { blocked: 'Which currency?' } });
    await start();
    expect(await settled(task)).toMatchObject({
      status: 'failed',
      failureReason: 'executor_blocked',
      output: { reason: 'Which currency?' },
    });
    expect(task.status).toBe('stuck');
    expect(db.rows.comment).toMatchObject([
      { body: expect.stringMatching(/^The run stopped without doing the work \(executor_blocked\)/) },
    ]);
    expect(db.where('checkpoint', { kind: 'blocked' })).toMatchObject([
      { data: { reason: 'Which currency?' } },
    ]);
    expect(db.where('artifact', { type: 'commit' })).toEqual([]);

    await operator('retry', task.publicId, '-m', 'Euros');
    await settled(task, 2);
    expect([task.status, published(task)]).toEqual(['shipped', '1\n2']);
  });

  it("ends and reaches a person though the server refuses a child run's usage", async () => {
    const { db, taimen, describeAgent, assign, start, settled, operator, runsOf } = await deployment();
    describeAgent();
    const usage = { inputTokens: 1200, outputTokens: 34, costUsd: 7.5 };
    const task = assign({ customFields: { blocked: 'Which currency?', usage } });
    db.childTasks.add(task.id);
    await start();
    expect(await settled(task)).toMatchObject({
      failureReason: 'executor_blocked',
      output: { blocked: true, usage: { input: 1200, output: 34, costUsd: '7.5' } },
    });
    expect([task.status, runsOf(task).length]).toEqual(['stuck', 1]);

    await operator('retry', task.publicId, '-m', 'Euros');
    expect((await settled(task, 2)).status).toBe('succeeded');
    expect(await operator('show', task.publicId)).toContain('$15.00');
    // Nothing tells a runner that its run is a child, so the usual form is tried first.
    expect(taimen.violations.splice(0)).toEqual([
      expect.stringContaining(':fail'),
      expect.stringContaining(':succeed'),
    ]);
  });

  it('fails with a short reason or with no_progress, and leaves the runner at work', async () => {
    const { db, taimen, describeAgent, assign, start, settled } = await deployment();
    describeAgent();
    const [crashing, stalling] = [assign({ customFields: { shell: 'pwd; false' } }), assign(waiting)];
    await start({
      CONTROL_PLANE_AGENT_STALL_STOP_SECONDS: '4',
      CONTROL_PLANE_AGENT_ACTION_MAX_SECONDS: '4',
      CONTROL_PLANE_AGENT_LEASE_SECONDS: '20',
    });
    const { failureReason } = await settled(crashing);
    expect(failureReason).toContain('It went wrong in <path>');
    expect(failureReason.length).toBeLessThanOrEqual(500);
    const stalled = await settled(stalling);
    expect(stalled.failureReason).toBe('no_progress');
    expect(db.where('checkpoint', { kind: 'stall', runId: stalled.id })).toMatchObject([
      { data: { idleSeconds: expect.any(Number), lastAction: { action: 'tool.shell', status: 'started' } } },
    ]);
    // A heartbeat with no time of its own would go back to the server's default.
    const beats = ['POST /sessions/{session}:heartbeat', 'POST /claims/{claim}:heartbeat'].map(
      (route) => taimen.callsTo(route)[0].body,
    );
    expect(beats).toEqual([{ ttlSeconds: 20 }, { ttlSeconds: 20 }]);
  });

  it('acknowledges its messages in order on `task cancel`, and is not started again', async () => {
    const { db, describeAgent, assign, start, started, runsOf, operator, published } = await deployment();
    describeAgent();
    const task = assign(waiting);
    await start();
    await started(task);
    addControlMessage(db, runsOf(task)[0], 'steer');
    await operator('cancel', task.publicId, '-m', 'Not needed');
    expect(runsOf(task)).toMatchObject([{ status: 'cancelled', failureReason: 'cancel_requested' }]);
    expect(db.rows.message.map(({ status }) => status)).toEqual(['superseded', 'applied']);
    expect([task.status, published(task)]).toEqual(['dropped', '1']);
  });

  it('is cancelled as drained when SIGTERM leaves it no time, with its work saved', async () => {
    const { forge, describeAgent, assign, start, started, settled, published } = await deployment();
    describeAgent({ placement: { drainSeconds: 0 } });
    const task = assign(waiting);
    const runner = await start();
    await started(task);
    expect((await runner.stop()).exitCode).toBe(0);
    expect(await settled(task)).toMatchObject({ status: 'cancelled', failureReason: 'drained' });
    expect([task.status, published(task)]).toEqual(['ready', '1']);
    expect(forge.git('log', '-1', '--format=%B', `task/${task.publicId}`)).toMatch(
      /work in progress \(drained\)[^]*Control-Plane-WIP: true/,
    );
  });

  it('pushes and posts nothing once its claim is gone', async () => {
    const { db, forge, describeAgent, assign, start, started, letGo, settled } = await deployment({
      terse: true,
    });
    describeAgent();
    const task = assign(waiting);
    await start();
    await started(task);
    db.release(db.rows.claim[0], 'expired', 'stale');
    db.changeTask(task, { assigneeId: null });
    letGo(task);
    expect((await settled(task)).failureReason).toMatch(/^(lease|ownership)_lost$/);
    expect([db.rows.artifact, forge.git('branch', '--list', 'task/*')]).toEqual([[], '']);
  });

  it('is ended and taken up again at once after kill -9', async () => {
    const { describeAgent, assign, start, started, settled, runsOf, published } = await deployment();
    describeAgent();
    const task = assign(waitingOnce);
    const first = await start();
    await started(task);
    await first.stop('SIGKILL');
    await start();
    await settled(task, 2);
    expect(runsOf(task)).toMatchObject([
      { failureReason: 'restart_recovery', output: { workspace: { wip: true } } },
      { status: 'succeeded' },
    ]);
    expect(published(task)).toBe('1\n2');
  });

  it('leaves its task open while the push is owed, and then hands in without the agent', async () => {
    const { db, forge, describeAgent, assign, start, started, letGo, settled, published } =
      await deployment();
    describeAgent();
    const task = assign(waiting);
    await start({ CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '0.5' });
    await started(task);
    renameSync(forge.path, `${forge.path}.away`);
    letGo(task);
    expect(await settled(task)).toMatchObject({ status: 'succeeded', output: { published: false } });
    expect(task.systemStatusCategory).toBe('active');
    renameSync(`${forge.path}.away`, forge.path);
    await expect.poll(() => task.status).toBe('shipped');
    expect([published(task), db.where('artifact', { type: 'commit' }).at(-1)!.metadata.published]).toEqual([
      '1',
      true,
    ]);
  });
});

describe('a refusal', () => {
  it('of one task leads to the next, a rate limit is waited out, and a lapsed session is replaced', async () => {
    const { db, taimen, describeAgent, assign, start, settled } = await deployment();
    describeAgent();
    const [forbidden, allowed] = [assign(), assign()];
    const limited = new Set<string>();
    taimen.before = (route, { path }) => {
      if (route.endsWith(':claim') && path.task === forbidden)
        throw new Refusal(403, 'permission_denied', { resource: `task:${forbidden.id}` });
      if (route.endsWith(':claim')) db.rows.session[0].expiresAt = db.now(-1);
      if (/:start-run|artifacts|:succeed/.test(route) && !limited.has(route) && limited.add(route))
        throw new Refusal(429, 'rate_limited');
    };
    await start();
    expect(await settled(allowed)).toMatchObject({ status: 'succeeded', sessionId: db.rows.session[1].id });
    expect(db.rows.artifact.map(({ type }) => type).sort()).toEqual(['commit', 'report', 'transcript']);
  });
});

describe('further kinds of work', () => {
  it('records setup and checks, and hands in red work with a comment', async () => {
    const files = {
      '.agents/runner.yaml': 'version: 1\nsetup: "true"\nchecks:\n  - { name: lint, run: "exit 3" }\n',
    };
    const { db, forge, describeAgent, assign, start, settled } = await deployment({ files });
    describeAgent({ workingCopy: { repository: `file://${forge.path}`, checks: true } });
    const task = assign();
    await start();
    const checks = {
      status: 'failed',
      revision: forge.first,
      fixAttempted: true,
      results: [{ name: 'lint', run: 'exit 3', status: 'failed', exitCode: 3 }],
    };
    expect(await settled(task)).toMatchObject({ status: 'succeeded', output: { checks } });
    expect(db.where('artifact', { type: 'commit' })).toMatchObject([
      { metadata: { checks, published: true } },
    ]);
    expect(db.rows.action.filter(({ action }) => action.endsWith('.run'))).toMatchObject([
      { action: 'setup.run', status: 'completed', metadata: { revision: forge.first } },
      ...Array(2).fill({ action: 'checks.run', status: 'failed', metadata: { check: 'lint' } }),
    ]);
    expect(db.rows.comment).toHaveLength(1);
  });

  it("passes on the calls of the agent's MCP tools", async () => {
    const { db, describeAgent, assign, start, settled } = await deployment();
    describeAgent();
    const task = assign();
    task.customFields.tools = {
      cp_checkpoint: { kind: 'note', data: { step: 1 } },
      cp_record_action: { action: 'think' },
      cp_comment: { body: 'Halfway' },
      cp_create_artifact: { type: 'notes', name: 'work.txt', file: 'work.txt' },
      cp_request_approval: { assignedPrincipalId: db.principals.operator },
      cp_get_artifact_content: {
        artifactId: addArtifact(db, { type: 'plan', name: 'plan', taskId: task.id, content: {} }).id,
      },
    };
    await start();
    await settled(task);
    // The runner's principal has no right to approvals here, so those tools are not offered.
    expect(db.where('artifact', { type: 'report' })[0].content.summary).toBe('Failed: ');
    expect(db.contents.get(db.where('artifact', { type: 'notes' })[0].id)).toBe('1\n');
  });

  it('executes a task by its skill, and serves queued invocations', async () => {
    const { folder, db, taimen, describeAgent, assign, start, settled } = await deployment();
    writeFiles(folder, {
      'sums.mjs':
        'export const add = ({ a, b }) => new Promise((done) => setTimeout(done, 3500, { sum: a + b.valueOf() }));',
    });
    describeAgent({
      executor: { kind: 'skills' },
      workingCopy: undefined,
      skills: { protocols: ['local'], local: [join(folder, 'sums.mjs')] },
    });
    const skill = addSkill(db, 'sums.add', { protocol: 'local', entrypoint: 'sums:add' });
    db.addType('sum', { execution: { skill: 'sums.add', version: '1' } });
    const broken = addInvocation(db, skill, { inputs: {} });
    const [coding, task] = [assign(), assign({ typeKey: 'sum', customFields: { a: 1, b: 2 } })];
    await start();
    const run = await settled(task);
    const [invocation] = db.where('invocation', {
      idempotencyKey: `execution:${run.id}`,
      taskId: task.id,
      runId: run.id,
    });
    expect(invocation.output).toEqual({ sum: 3 });
    expect(run.output).toEqual({
      skillInvocationId: invocation.id,
      skill: 'sums.add@1',
      status: 'succeeded',
      artifactId: invocation.artifactId,
    });
    expect(taimen.callsTo('POST /skill-invocations/{invocation}:heartbeat')[0].status).toBe(200);
    await expect.poll(() => broken.error).toMatchObject({ code: 'skill_error', retryable: false });
    expect([db.rows.session[0].harnessCapabilities.at(-1), coding.claimEpoch]).toEqual([
      'skills.protocol.local',
      0,
    ]);
  });
});
