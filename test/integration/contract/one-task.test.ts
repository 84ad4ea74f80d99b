import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { deployment } from './support.js';
import { BODIES, bodyFaults, queryFaults } from './taimen/requests.js';
import { REVIEW } from './taimen/reviews.js';
import { addArtifact } from './taimen/runs.js';

describe.each([
  ['a server that offers everything', false],
  ['a server with no events, memory or content store, and the other reading of all that is open', true],
])('on %s', (_name, terse) => {
  it('takes a task from `task add` through a rejection to its approval', async () => {
    const { taimen, db, forge, describeAgent, start, operator, settled, published } = await deployment({
      terse,
    });
    const revision = describeAgent();
    db.addType('coding-task', { acceptance: [REVIEW] });
    const sha256 = createHash('sha256').update('The plan').digest('hex');
    const plan = addArtifact(db, { type: 'plan', name: 'plan.md', contentState: 'stored', sha256 });
    db.contents.set(plan.id, 'The plan');
    const sourceTask = { id: plan.id, publicId: 'TASK-000000', relation: 'depends_on' };
    db.inputs.push({
      key: 'plan',
      type: 'plan',
      artifactId: plan.id,
      name: 'plan.md',
      mediaType: 'text/markdown',
      sizeBytes: 8,
      sha256,
      contentState: 'stored',
      uri: null,
      sourceTask,
    });
    const runner = await start();

    const shell = 'cat > prompt.txt; pwd';
    const task = db.find(
      'task',
      await operator(
        'add',
        'Add retries',
        '--agent',
        'coder',
        '--priority',
        'high',
        '--field',
        `shell=${shell}`,
      ),
    );
    const run = await settled(task);
    const commit = forge.git('rev-parse', `task/${task.publicId}`);
    const branch = `task/${task.publicId}`;

    expect(taimen.callsTo('POST /sessions').map(({ body }) => body)).toMatchObject([
      {
        clientName: 'control-plane-agent',
        harness: {
          type: 'autonomous-agent',
          protocolVersion: '2',
          capabilities: ['resume', 'checkpoints', 'artifacts.publish'],
        },
      },
    ]);
    expect(run).toMatchObject({ status: 'succeeded', agentRevisionId: revision.id, fencingToken: 1 });
    expect(db.find('claim', run.claimId).intent).toBe('autonomous-agent auto');
    expect(db.where('checkpoint', { kind: 'execution.workspace' }).map(({ data }) => data)).toMatchObject([
      { workspaceKey: task.publicId, branch, baseCommit: forge.first, reused: false },
      { workspaceKey: task.publicId, branch, head: commit, published: true },
    ]);
    const artifacts = Object.fromEntries(
      db.where('artifact', { taskId: task.id, runId: run.id }).map((artifact) => [artifact.type, artifact]),
    );
    expect(artifacts).toMatchObject({
      report: {
        name: `scripted summary for ${task.publicId}`,
        content: { summary: expect.stringMatching(/^Done\. <path>/) },
      },
      transcript: {
        name: `scripted transcript for ${task.publicId}`,
        content: { schema: 'agent-transcript/1' },
      },
      commit: {
        name: `${branch}@${commit.slice(0, 12)}`,
        uri: `git:${commit}`,
        metadata: {
          branch,
          commit,
          workspaceKey: task.publicId,
          published: true,
          repository: 'repo:service',
          targetBranch: 'main',
        },
      },
    });
    expect(db.where('action', { action: 'tool.shell' })).toMatchObject([
      { status: 'completed', metadata: { tool: 'shell', call: 2, summary: shell } },
    ]);
    expect(db.where('action', { status: 'started' })).toEqual([]);
    const prompt = published(task, 'prompt.txt');
    expect(prompt).toContain('Keep changes small.');
    expect([
      prompt.includes('Releases are on Tuesdays.'),
      prompt.includes('content_store_unavailable'),
    ]).toEqual([!terse, terse]);

    expect(await operator('list')).toMatch(/TASK-000001.*review/);
    expect(await operator('show', task.publicId)).toContain(commit.slice(0, 7));
    expect(await operator('logs', task.publicId)).toContain(shell);

    taimen.accessTokens.clear();
    await operator('reject', task.publicId, '-m', 'Add a test too');
    expect(await settled(task, 2)).toMatchObject({ status: 'succeeded', fencingToken: 2 });
    expect(taimen.exchanges).toBe(2);
    expect(published(task, 'prompt.txt')).toContain('approval rejected: Add a test too');
    expect(published(task, 'prompt.txt')).not.toContain('Verification attempt #');
    expect(forge.git('rev-parse', `${branch}~`)).toBe(commit);

    await operator('approve', task.publicId);
    expect(task.status).toBe('shipped');
    expect((await runner.stop()).exitCode).toBe(0);
    expect(db.rows.session.map(({ status }) => status)).toEqual(['closed']);
  });
});

it('the scripted server tells a wrong request from a right one', () => {
  expect(
    bodyFaults(BODIES['POST /artifacts'], { type: 'report', taskId: 'x', uri: null, metadata: [] }),
  ).toEqual(['taskId is unknown', 'name is missing', 'uri cannot be null', 'metadata cannot be []']);
  expect(
    bodyFaults(BODIES['POST /sessions'], { clientName: 'a', harness: { type: 'a', protocolVersion: 2 } }),
  ).toEqual(['harness.protocolVersion cannot be 2']);
  expect(queryFaults('GET /runs', new URLSearchParams('limit=201&task=1&status=running'))).toHaveLength(2);
});
