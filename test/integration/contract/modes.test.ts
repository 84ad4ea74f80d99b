import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { deployment, WAITS } from './support.js';
import { refuseIf } from './taimen/records.js';

describe('with a description', () => {
  it('takes only what its filter names, on whichever page that is, and ignores the variables', async () => {
    const { db, taimen, describeAgent, assign, start, settled } = await deployment();
    const workspaceId = randomUUID();
    describeAgent({ work: { workspace: 'a-slug', taskTypes: ['task'] } }, { workspaceId });
    db.addType('epic');
    for (let count = 0; count < 60; count++) assign({ workspaceId, status: 'stuck' });
    assign({ workspaceId, assigneeId: null });
    assign({ workspaceId, typeKey: 'epic' });
    assign();
    const wanted = assign({ workspaceId });
    await start({ CONTROL_PLANE_AGENT_ADAPTER: 'echo', CONTROL_PLANE_AGENT_WORKSPACE: randomUUID() });
    expect((await settled(wanted)).output.published).toBe(true);
    expect(db.rows.claim).toHaveLength(1);
    expect(taimen.callsTo('GET /work/available')[0].query).toMatchObject({
      assignedToMe: 'true',
      includeDescendants: 'true',
      workspaceId,
    });
  });

  it.each([
    ['a new revision', 75, {}],
    ['a stop', 0, { state: 'stopped' }],
  ])('finishes its run after %s, takes no other, and exits with %i', async (_name, status, fields) => {
    const { db, describeAgent, assign, start, started, letGo } = await deployment();
    const revision = describeAgent();
    const task = assign({ customFields: { shell: WAITS } });
    assign();
    const runner = await start({ CONTROL_PLANE_AGENT_CONFIG: 'revision' });
    await started(task);
    describeAgent({}, fields);
    letGo(task);
    expect((await runner.exited()).exitCode).toBe(status);
    expect(db.rows.run).toMatchObject([{ status: 'succeeded', agentRevisionId: revision.id }]);
    expect(db.rows.session).toMatchObject([{ status: 'closed' }]);
  });
});

describe('with no description', () => {
  it.each([
    ['auto', 1],
    ['env', 0],
  ])('%s mode asks for one %i times, takes unassigned tasks and names no revision', async (mode, asked) => {
    const { taimen, envMode, assign, start, settled, published } = await deployment();
    const task = assign({ assigneeId: null });
    await start({ ...envMode, CONTROL_PLANE_AGENT_CONFIG: mode });
    expect(await settled(task)).toMatchObject({ status: 'succeeded', agentRevisionId: null });
    expect([task.status, published(task)]).toEqual(['shipped', '1']);
    expect(taimen.callsTo('GET /agents/me')).toHaveLength(asked);
  });
});

it('`cpa doctor` finds a good set-up good, and claims nothing', async () => {
  const { db, describeAgent, assign, run } = await deployment({ terse: true });
  describeAgent();
  assign();
  const { exitCode, stdout } = await run({}, ['doctor']);
  expect(exitCode, stdout).toBe(0);
  expect(db.rows.claim).toEqual([]);
});

describe('at start-up', () => {
  it.each([
    ['a retired agent', 0, /retired/, {}, { status: 'retired' }],
    ['an unknown executor', 2, /nonesuch/, { executor: { kind: 'nonesuch' } }, {}],
    [
      'a bad parameter',
      2,
      /timeoutSeconds/,
      { executor: { kind: 'scripted', params: { timeoutSeconds: 'long' } } },
      {},
    ],
    ['a working copy with no repository', 2, /repository/, { workingCopy: { baseRef: 'main' } }, {}],
  ])('%s gives exit status %i', async (_name, status, message, spec, fields) => {
    const { db, describeAgent, run } = await deployment();
    describeAgent(spec, fields);
    expect(await run()).toMatchObject({ exitCode: status, stderr: expect.stringMatching(message) });
    expect(db.rows.session).toEqual([]);
  });

  it.each([
    ['revision mode with no agent', 2, /agent/, { CONTROL_PLANE_AGENT_CONFIG: 'revision' }],
    ['no adapter', 2, /claude-code/, { CONTROL_PLANE_AGENT_WORKTREE_ROOT: undefined }],
    ['no server', 2, /CONTROL_PLANE_SERVER/, { CONTROL_PLANE_SERVER: undefined }],
    ['no credential', 2, /platform access token/, { IAM_PLATFORM_ACCESS_TOKEN: undefined }],
    ['a revoked token', 75, /revoked/, { IAM_PLATFORM_ACCESS_TOKEN: 'revoked-long-ago' }],
  ])('%s gives exit status %i', async (_name, status, message, variables) => {
    const { run } = await deployment();
    expect(await run(variables)).toMatchObject({ exitCode: status, stderr: expect.stringMatching(message) });
  });

  it('a description that cannot be read gives exit status 75', async () => {
    const { taimen, run, envMode } = await deployment();
    taimen.before = () => refuseIf(true, 500, 'internal_error');
    expect((await run(envMode)).exitCode).toBe(75);
  });
});
