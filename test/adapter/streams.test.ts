import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { modelFailure, type Trace, type Usage } from '../../src/modules/adapter/api/index.js';
import { ClaudeStream } from '../../src/plugins/claude-code/claude-stream.js';
import { CodexStream } from '../../src/plugins/codex/codex-stream.js';
import { OpenCodeStream } from '../../src/plugins/opencode/opencode-stream.js';
import { newRecord } from './support.js';

const STREAMS = {
  claude: (trace: Trace) => new ClaudeStream(trace),
  codex: (trace: Trace) => new CodexStream(trace, null),
  opencode: (trace: Trace) => new OpenCodeStream(trace),
};
type Cli = keyof typeof STREAMS;

const recorded = (name: string): any[] =>
  readFileSync(new URL(`../fixtures/agent-streams/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

function replay(cli: Cli, events: any[], { exitCode = 0, stderr = '', earlier = {} as Usage } = {}) {
  const { record } = newRecord();
  record.countFrom(earlier);
  const stream = STREAMS[cli](record.forPlugin());
  try {
    for (const event of events) stream.take(event);
    const exit = { exitCode, stdout: '', stderr };
    if (stream instanceof ClaudeStream) stream.outcome(exit);
    else stream.assertCompleted(exit);
    return { record };
  } catch (failure: any) {
    return { record, failure };
  }
}

describe.each(['claude', 'codex', 'opencode'] as const)('%s', (cli) => {
  test('a good turn gives its session, calls, last message and tokens', () => {
    const { record, failure } = replay(cli, recorded(`${cli}-success`));
    expect(failure).toBeUndefined();
    expect(record.sessionId).toMatch(/^[\w-]{30,}$/);
    expect(record.lastMessage).toBe('Created hello.txt.');
    expect(record.transcript.stats).toMatchObject({ toolCalls: 2, toolErrors: 0 });
    expect(record.used).toMatchObject({ inputTokens: 300, outputTokens: 60 });
    expect(JSON.stringify(record.transcript.entries)).not.toContain('/srv/example');
  });

  test('a failed tool is an error in the transcript and fails no turn', () => {
    const { record, failure } = replay(cli, recorded(`${cli}-tool-error`));
    expect(failure).toBeUndefined();
    expect(record.transcript.entries).toContainEqual(
      expect.objectContaining({
        kind: 'tool_result',
        call: 1,
        isError: true,
        output: expect.stringContaining('No such file'),
      }),
    );
    expect(record.deniedTools.size).toBe(0);
  });

  test('a refused key is a failure of credentials, whatever the exit status', () => {
    expect(replay(cli, recorded(`${cli}-auth-error`)).failure.kind).toBe('credentials');
  });

  test('exit 0 without the good end is a failure', () => {
    const { failure } = replay(cli, recorded(`${cli}-success`).slice(0, -1));
    expect(['crash', 'failed']).toContain(failure.kind);
  });

  test('a failure at start-up is a crash that quotes stderr', () => {
    const { failure } = replay(cli, [], { exitCode: 1, stderr: 'bad flag' });
    expect(failure).toMatchObject({ kind: 'crash', message: expect.stringMatching(/status 1.*bad flag/) });
  });

  test('unknown events are passed over', () => {
    const events = recorded(`${cli}-success`);
    const odd = [
      {},
      { type: 'new' },
      { type: 'system', subtype: 'new' },
      { type: 'item.completed', item: { id: 'x', type: 'new' } },
    ];
    const { record, failure } = replay(cli, [...odd, ...events, ...odd]);
    expect(failure).toBeUndefined();
    expect(record.transcript.stats.toolCalls).toBe(2);
  });
});

test("a resumed turn counts its own tokens and cost, not the session's", () => {
  const codex = recorded('codex-resume');
  const total = codex.at(-1).usage.input_tokens;
  expect(replay('codex', codex, { earlier: { inputTokens: total - 100 } }).record.used.inputTokens).toBe(100);

  const claude = recorded('claude-resume');
  const cost = claude.at(-1).total_cost_usd;
  const { record } = replay('claude', claude, { earlier: { costUsd: cost - 0.0006 } });
  expect(record.used).toMatchObject({ inputTokens: 100, costUsd: 0.0006 });
  expect(record.sessionTotals.costUsd).toBe(cost);

  expect(replay('opencode', recorded('opencode-resume')).record.used).toMatchObject({
    inputTokens: 100,
    turns: 1,
  });
});

test('a new thread in place of the one asked for means that the session is gone', () => {
  const stream = new CodexStream(newRecord().record, 'not-a-uuid');
  expect(() => stream.take(recorded('codex-resume')[0])).toThrow(
    expect.objectContaining({ kind: 'session_gone' }),
  );
});

test.each([
  ['Your credit balance is too low to access the API', 400, 'quota'],
  ["You've hit your usage limit. Try again at 3:00 PM.", null, 'quota'],
  ['Quota exceeded. Check your plan.', null, 'quota'],
  ['Not logged in · Please run /login', null, 'credentials'],
  ['Slow down', 429, 'quota'],
  ['Check your billing page for your key', 401, 'credentials'],
  ["We're currently experiencing high demand", null, 'unavailable'],
  ['prompt is too long: 429000 tokens', 400, 'failed'],
])('%j with the status %s is %s', (message, status, kind) => {
  expect(modelFailure(message, status).kind).toBe(kind);
});
