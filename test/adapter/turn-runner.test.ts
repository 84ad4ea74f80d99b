import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { AdapterModule } from '../../src/modules/adapter/adapter.module.js';
import { TurnRunner } from '../../src/modules/adapter/turn-runner.js';
import { createClient } from '../../src/modules/control-plane/create-client.js';
import { testCore, testProfile } from '../support/core.js';
import { openRunnerModule } from '../support/runner-module.js';
import { scratch } from '../support/scratch.js';
import { pluginWith } from './support.js';

/** An answer by the request's path. A number is the status of a refusal, and a string is a file's content. */
type Answers = Record<string, () => unknown>;

/** A Control Plane that can be as slow or as broken as a test needs, and remembers what it was asked. */
async function scriptedControlPlane(answers: Answers) {
  const asked: { path: string; body: any }[] = [];
  const server = createServer(async (request, response) => {
    const path = request.url!.replace(/^\/api\/v1|\?.*/g, '');
    asked.push({ path, body: JSON.parse((await text(request)) || '{}') });
    const answer = (await answers[path]?.()) ?? { id: 'made', items: [], nextCursor: null };
    const refusal = { error: { code: answer === 409 ? 'budget_exceeded' : 'not_found', message: 'No.' } };
    response.writeHead(typeof answer === 'number' ? answer : 200, { 'content-type': 'application/json' });
    response.end(
      typeof answer === 'string' ? answer : JSON.stringify(typeof answer === 'number' ? refusal : answer),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { asked, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function runnerWith(members: string, answers: Answers = {}, environment = {}) {
  const folder = scratch();
  const core = testCore(folder, {
    CONTROL_PLANE_AGENT_PLUGINS: pluginWith(members),
    ...environment,
  });
  const { asked, url } = await scriptedControlPlane(answers);
  const profile = testProfile({ executor: { kind: 'mine', params: null, instructions: null } });
  const client = createClient({ ...core, server: url, apiKey: 'cp_test_key' });
  const context = await openRunnerModule(core, { profile, client: client }, AdapterModule);
  const turns = context.get(TurnRunner);

  const play = async (title = 'Mend it', lease = new AbortController().signal) => {
    const task = { id: 't', publicId: 'T-1', title, description: '', customFields: {} };
    const request: any = {
      task,
      run: { id: 'r', attempt: 1 },
      signal: lease,
      lease,
      workspace: null,
      notes: [],
    };
    return turns.run({ ...request, briefing: await turns.brief(request) });
  };
  const posted = (end: string) => asked.filter(({ path }) => path.endsWith(end)).map(({ body }) => body);
  return { folder, turns, play, asked, posted };
}

const calls = (count: number) => `sessionKey: 'id', run({ trace }) {
  trace.session('s1');
  for (let n = 0; n < ${count}; n++) { trace.toolCall('c' + n, 'my tool', { command: 'ls' }); trace.toolResult('c' + n, '', 'failed') } }`;

test('a short turn without tools takes three reads, one action and one post of its conversation', async () => {
  const { play, asked } = await runnerWith('run({ trace }) { trace.message("Done.") }');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { summary, flushed } = await play();
  await flushed;
  expect(summary).toBe('Done.');
  expect(asked.map(({ path }) => path).sort()).toEqual([
    '/api/ext/runs/r/conversation',
    '/context',
    '/runs/r/actions',
    '/runs/r/context',
    '/tasks/t/comments',
  ]);
});

test('a step that is no tool call is posted as completed', async () => {
  const { play, posted } = await runnerWith('run({ trace }) { trace.action("mine.look") }');
  await (
    await play()
  ).flushed;
  expect(posted('actions')).toContainEqual({ action: 'mine.look', status: 'completed' });
});

test('the session is checkpointed, and each call is an action', async () => {
  const { play, posted } = await runnerWith(calls(1));
  await (
    await play()
  ).flushed;
  expect(posted('checkpoints')).toMatchObject([
    { kind: 'mine.session', data: { id: 's1', phase: 'started', resumed: false } },
    { kind: 'mine.session', data: { id: 's1', phase: 'finished' } },
  ]);
  expect(posted('actions')).toMatchObject([
    { action: 'mine.turn' },
    {
      action: 'tool.my_tool',
      status: 'failed',
      externalReference: 'mine:session/s1#call/1',
      metadata: { summary: 'ls' },
    },
  ]);
});

test('a Control Plane that does not answer holds no turn up', async () => {
  let answer!: (value: undefined) => void;
  const stuck = new Promise((resolve) => (answer = resolve));
  const { play, posted } = await runnerWith(calls(5000), {
    '/runs/r/actions': () => stuck.then(() => 409),
    '/runs/r/checkpoints': () => stuck,
  });
  const { status, artifacts, flushed } = await play();
  expect([status, artifacts[1].metadata?.toolCalls]).toEqual(['completed', 5000]);
  answer(undefined);
  await flushed;
  // The first answer says that the run's budget of actions is spent.
  expect(posted('actions')).toHaveLength(1);
  expect(posted('checkpoints')).toHaveLength(2);
});

test('after the lease is lost, nothing more is posted', async () => {
  const lease = new AbortController();
  const { play, posted } = await runnerWith(
    `sessionKey: 'id', run({ trace }) { trace.session('s1'); return new Promise(() => {}) }`,
    {
      '/runs/r/checkpoints': () => lease.abort(),
    },
  );
  const { status, flushed } = await play('Mend it', lease.signal);
  await flushed;
  expect(status).toBe('stopped');
  expect(posted('checkpoints')).toHaveLength(1);
});

test('unreadable context and comments fail no turn', async () => {
  const refused = { '/context': () => 404, '/runs/r/context': () => 404, '/tasks/t/comments': () => 404 };
  const { play } = await runnerWith('run: ({ prompt }) => ({ summary: prompt })', refused);
  expect(await play()).toMatchObject({
    status: 'completed',
    summary: expect.stringContaining('T-1: Mend it'),
  });
});

test('inputs are downloaded under safe names, shown to the agent, and forgotten', async () => {
  const sha256 = createHash('sha256').update('content').digest('hex');
  const input = (artifactId: string, key: string) => ({
    artifactId,
    key,
    sha256,
    name: '../a b.md',
    contentState: 'stored',
    sourceTask: {},
  });
  const list = `async run({ exec, readable, prompt }) {
    const { stdout } = await exec({ command: 'sh', args: ['-c', 'cd "$0" && grep -r . | sort', readable[0]] });
    return { summary: stdout + '\\n' + prompt.match(/not downloaded.*/g).join() } }`;
  const { folder, turns, play } = await runnerWith(list, {
    '/runs/r/context': () => ({
      inputs: [input('a1', 'spec'), input('a2', 'spec'), input('a3', 'spec'), input('a1', '../x')],
    }),
    '/artifacts/a1/content': () => 'content',
    '/artifacts/a2/content': () => 'content',
    '/artifacts/a3/content': () => 404,
  });
  expect((await play()).summary.split('\n')).toEqual([
    'spec/_._a_b.md:content',
    'spec/a2-.._a_b.md:content',
    'not downloaded (not_found),not downloaded (invalid_key)',
  ]);
  await turns.forget('T-1');
  expect(existsSync(join(folder, 'data/runtime/T-1'))).toBe(false);
});

test('a session that began in another folder is not resumed', async () => {
  const checkpoints = [
    { kind: 'mine.session', runAttempt: 1, seq: 1, data: { id: 's0', place: 'elsewhere' } as object },
  ];
  const { play } = await runnerWith(
    `sessionKey: 'id', run: ({ resumeId }) => ({ summary: String(resumeId) })`,
    {
      '/runs/r/context': () => ({ checkpoints }),
    },
  );
  expect((await play()).summary).toBe('null');
  checkpoints[0].data = { id: 's0' };
  expect((await play()).summary).toBe('s0');
});

describe('readiness', () => {
  const failsAsTitled = `run({ task }) { if (task.title) throw Object.assign(new Error('Spent'), { kind: task.title }) }`;

  test('a pause doubles with each failure in a row, and a good turn resets it', async () => {
    const { turns, play } = await runnerWith(failsAsTitled);
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const pauseAfter = async (kind: string) => {
      await play(kind);
      const { ready, details } = turns.readiness();
      const ms = ready ? 0 : Date.parse(details!.pausedUntil as string) - Date.now();
      vi.setSystemTime(Date.now() + ms);
      return ms / 1000;
    };
    const pauses = [];
    for (const kind of ['quota', 'credentials', 'quota', '', 'quota', 'crash'])
      pauses.push(await pauseAfter(kind));
    expect(pauses).toEqual([60, 120, 240, 0, 60, 0]);
  });

  test.each([
    ['parameters: { binary: { type: "string", default: "no-such-agent" } }', 'set CONTROL_PLANE_MINE_BINARY'],
    ['readiness: () => ({ ready: false, cause: "No licence." })', 'No licence.'],
    ['readiness() { throw new Error("Oops") }', 'readiness check failed: Oops'],
  ])('%s', async (member, cause) => {
    const { turns } = await runnerWith(`run() {}, ${member}`);
    expect(turns.readiness()).toMatchObject({ ready: false, cause: expect.stringContaining(cause) });
  });
});
