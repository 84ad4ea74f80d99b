import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { modelFailure, type Trace, type Usage } from '../../src/modules/adapter/api/index.js';
import { ClaudeStream } from '../../src/plugins/claude-code/claude-stream.js';
import { CodexStream } from '../../src/plugins/codex/codex-stream.js';
import { OpenCodeStream } from '../../src/plugins/opencode/opencode-stream.js';
import { newRecord } from '../adapter/support.js';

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

test.each(['claude', 'codex', 'opencode'] as const)(
  '%s has finished at its last event, and not before',
  (cli) => {
    const stream = STREAMS[cli](newRecord().record.forPlugin());
    const finished = recorded(`${cli}-success`).map((event) => (stream.take(event), stream.finished));
    expect(finished.indexOf(true)).toBe(finished.length - 1);
  },
);

test('Claude Code has not finished while a subagent works on', () => {
  const stream = new ClaudeStream(newRecord().record.forPlugin());
  const task = { type: 'system', task_id: 'a', task_type: 'local_agent' } as const;
  for (const event of [{ ...task, subtype: 'task_started' }, ...recorded('claude-success')])
    stream.take(event);
  expect(stream.finished).toBe(false);
  stream.take({ ...task, subtype: 'task_notification' });
  expect(stream.finished).toBe(true);
});

test("Claude Code's limit comes with its reset time, and a cap is a failure even in a good result", () => {
  const { failure } = replay('claude', [
    { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 1_800_000_000 } },
    { type: 'result', subtype: 'success', is_error: false, result: 'Spending cap reached resets 8am' },
  ]);
  expect(failure).toMatchObject({ kind: 'quota', resetsAt: new Date(1_800_000_000_000) });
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
  ['Your workspace is out of credits. Add credits to continue.', null, 'quota'],
  ['You hit your spend cap set in your workspace.', null, 'quota'],
  ['Spending cap reached resets 8am', null, 'quota'],
  ['Weekly limit reached ∙ resets Mon 9am', null, 'quota'],
  ['Selected model is at capacity. Please try a different model.', null, 'unavailable'],
  ['Request timed out', null, 'unavailable'],
  ["There's an issue with the selected model (opus-9). It may not exist.", 404, 'misconfigured'],
  ['The model `gpt-9` does not exist or you do not have access to it.', 404, 'misconfigured'],
  ['Model not found: anthropic/opus-9', null, 'misconfigured'],
  ['prompt is too long: 429000 tokens', 400, 'failed'],
])('%j with the status %s is %s', (message, status, kind) => {
  expect(modelFailure(message, status).kind).toBe(kind);
});
