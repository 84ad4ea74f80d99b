import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { checkAdapter } from '../../../src/modules/adapter/conformance/index.js';
import { openFixture, pluginWith } from '../support.js';

const ACP = {
  CONTROL_PLANE_ACP_BINARY: process.execPath,
  CONTROL_PLANE_ACP_ARGS: fileURLToPath(new URL('../../fixtures/acp-agent.mjs', import.meta.url)),
  CONTROL_PLANE_AGENT_PASS_ENV: 'SHELL_LINE,ANSWER,BEHAVIOUR',
};

test('echo conforms', async () => {
  expect((await checkAdapter({ adapter: 'echo', runsCommands: false })).passed).toHaveLength(2);
});

test('command conforms', async () => {
  const { passed } = await checkAdapter({
    adapter: 'command',
    arrange: ({ shell, answer }) => ({ CONTROL_PLANE_COMMAND: `${shell}; echo ${answer}` }),
  });
  expect(passed).toHaveLength(4);
});

describe('acp', () => {
  test('conforms', async () => {
    const { notApplicable } = await checkAdapter({
      adapter: 'acp',
      environment: ACP,
      arrange: ({ shell, answer }) => ({ SHELL_LINE: shell, ANSWER: answer }),
    });
    expect(notApplicable).toEqual([]);
  });

  test("joins a message's pieces, and leaves out a loaded session's history", async () => {
    const fixture = await openFixture('acp');
    const turn = { prompt: 'Go', environment: { ...ACP, SHELL_LINE: 'echo out', ANSWER: 'All is well.' } };
    const { record } = await fixture.play({ ...turn, resumeId: (await fixture.play(turn)).record.sessionId });
    expect(record.transcript.entries).toMatchObject([
      { kind: 'tool_call', tool: 'execute' },
      { kind: 'tool_result', output: 'out\n' },
      { kind: 'assistant', text: 'All is well.' },
    ]);
  });

  test.each([
    ['logged-out', 'credentials', /Authentication required/],
    ['crash', 'crash', /status 3.*Out of memory/],
    ['refuse', 'failed', /refusal/],
  ])('types the behaviour %s', async (BEHAVIOUR, kind, message) => {
    const { failure } = await (
      await openFixture('acp')
    ).play({ prompt: 'Go', environment: { ...ACP, BEHAVIOUR } });
    expect(failure).toEqual({ kind, message: expect.stringMatching(message) });
  });
});

test('the kit names each fault of an adapter that only pretends', async () => {
  const plugin = pluginWith(`
    sessionKey: 'id',
    parameters: { binary: { type: 'string', default: 'sh', description: '' } },
    run({ trace, prompt }) { trace.session('s' + Math.random()); return { summary: prompt }; }`);
  const { message } = await checkAdapter({ adapter: 'mine', plugin }).catch((error) => error);
  expect(message).toContain('did not run in turn.directory');
  expect(message).toContain('ended completed, not blocked');
  expect(message).toContain('ended completed, not stopped');
  expect(message).toContain('did not continue turn.resumeId');
  expect(message).toContain('not missing_binary');
});
