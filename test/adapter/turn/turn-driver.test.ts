import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { AdapterFixture } from '../../../src/modules/adapter/conformance/adapter-fixture.js';
import { openFixture, pluginWith, SECRET } from '../support.js';

async function playPlugin(members: string, environment = {}) {
  return (await openFixture('mine', pluginWith(members))).play({ prompt: 'Go', environment });
}

async function playCommand(line: string, environment = {}, prompt = 'Go') {
  const fixture = await openFixture('command');
  return {
    fixture,
    ...(await fixture.play({ prompt, environment: { CONTROL_PLANE_COMMAND: line, ...environment } })),
  };
}

function rawLog({ home }: AdapterFixture) {
  const folder = join(home, '../data/runtime/sessions');
  return join(folder, readdirSync(folder)[0]);
}

describe('a faulty plugin fails its turn', () => {
  test.each([
    ['run() { throw new Error("Oops") }', 'crash', /Oops/],
    ['run() { throw { status: 5 } }', 'crash', /status: 5/],
    ['run: ({ exec }) => exec("ls")', 'crash', /must be \{ command, args \}/],
    ['run: ({ exec }) => exec({ command: "ls", args: [undefined] })', 'crash', /must be \{ command, args \}/],
    ['run() { throw null }', 'crash', /null/],
    ['run() { throw Object.assign(new Error("Spent"), { kind: "quota" }) }', 'quota', /Spent/],
    ['run: () => new Promise(() => {})', 'timeout', /within 1 s/],
    ['run: () => "done"', 'crash', /must answer nothing, or an object/],
    ['run: () => ({ metadata: { big: "x".repeat(2e5) } })', 'crash', /longer than/],
    [
      'run: ({ exec }) => exec({ command: "sh", args: ["-c", "echo {}; sleep 99"], onEvent() { throw new Error("Bad event") } })',
      'crash',
      /Bad event/,
    ],
  ])('%s', async (members, kind, message) => {
    const { failure } = await playPlugin(members, {
      CONTROL_PLANE_MINE_TIMEOUT: kind === 'timeout' ? '1' : '60',
    });
    expect(failure).toEqual({ kind, message: expect.stringMatching(message) });
  });
});

test('a process that the plugin forgot ends with the turn', async () => {
  const { status } = await playPlugin(
    'async run({ converse }) { await converse({ command: "sleep", args: ["999"] }) }',
  );
  expect(status).toBe('completed');
});

test('the agent gets the declared credentials alone, and they are masked', async () => {
  const { summary } = await playPlugin(
    'credentials: ["MINE_LOGIN"], run: async ({ exec }) => ({ summary: (await exec({ command: "env" })).stdout })',
    { MINE_LOGIN: SECRET, UNDECLARED: 'x', CONTROL_PLANE_API_KEY: 'cp_daemon_key' },
  );
  expect(summary).toContain('MINE_LOGIN=<redacted>');
  expect(summary).not.toMatch(/UNDECLARED|CONTROL_PLANE_API_KEY/);
});

test.each([
  ['failed', '', 'completed'],
  ['crash', '', 'completed'],
  ['failed', 'trace.toolCall("1", "Write", {});', 'failed'],
  ['quota', '', 'failed'],
])('a resumed turn that ends as %s after "%s" leaves the turn %s', async (kind, work, status) => {
  const plugin = pluginWith(`sessionKey: 'id', run({ resumeId, trace }) {
    if (resumeId) { ${work} throw Object.assign(new Error('Prompt is too long'), { kind: '${kind}' }) } }`);
  const fixture = await openFixture('mine', plugin);
  expect((await fixture.play({ prompt: 'Go', resumeId: 'old' })).status).toBe(status);
});

describe('a denied tool', () => {
  const deniedThen = (line: string) => `async run({ trace, exec }) {
    trace.toolCall('1', 'Write', {}); trace.toolResult('1', 'No', 'denied');
    await exec({ command: 'sh', args: ['-c', '${line}'] }) }`;

  test('fails a turn that changed nothing', async () => {
    const { failure } = await playPlugin(deniedThen('true'));
    expect(failure).toEqual({ kind: 'tools_denied', message: expect.stringContaining('denied it Write') });
  });

  test('does not fail a turn that did its work another way', async () => {
    expect((await playPlugin(deniedThen('echo x > file'))).status).toBe('completed');
  });
});

describe('command', () => {
  test('gets the whole prompt and the public id', async () => {
    const { summary } = await playCommand(
      'wc -c; echo $CONTROL_PLANE_TASK_PUBLIC_ID',
      {},
      'x'.repeat(315_000),
    );
    expect(summary).toBe('315000\nTASK-1');
  });

  test('fails with its status and the end of stderr, and keeps its output', async () => {
    const { failure, summary } = await playCommand('echo half; echo why >&2; exit 7');
    expect(failure).toEqual({ kind: 'failed', message: 'The command exited with status 7: why' });
    expect(summary).toBe('half');
  });

  test('keeps its output when it runs out of time', async () => {
    const { failure, summary } = await playCommand('echo half; sleep 99', {
      CONTROL_PLANE_COMMAND_TIMEOUT: '2',
    });
    expect([failure?.kind, summary]).toEqual(['timeout', 'half']);
  });

  test('a blocked file that is a link is a signal, and is not followed', async () => {
    const { status, blockedReason } = await playCommand(
      'ln -s "$PWD/note" "$CONTROL_PLANE_BLOCKED_FILE"; echo private > note',
    );
    expect([status, blockedReason]).toEqual(['blocked', 'The agent gave no reason.']);
  });
});

describe('the raw log', () => {
  test('is private, has both streams and masks secrets', async () => {
    const { fixture } = await playCommand(`echo ${SECRET}; echo aside >&2`, { FORGE_TOKEN: SECRET });
    expect(statSync(rawLog(fixture)).mode & 0o777).toBe(0o600);
    expect(readFileSync(rawLog(fixture), 'utf8').split('\n').sort()).toEqual([
      '',
      '<redacted>',
      '{"stderr":"aside"}',
    ]);
  });

  test('stops at its limit, while the turn goes on', async () => {
    const { fixture, status, summary } = await playCommand(`yes "${'word '.repeat(200)}" | head -c 50000000`);
    expect(status).toBe('completed');
    expect(summary.length).toBeLessThanOrEqual(60_000);
    expect(statSync(rawLog(fixture)).size).toBeLessThanOrEqual(32 * 1024 * 1024 + 100);
    expect(readFileSync(rawLog(fixture), 'utf8').slice(-40)).toContain('The log is full.');
  });
});
