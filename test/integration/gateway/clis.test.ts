import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { keptFeatures } from '../../../src/plugins/claude-code/claude-providers.js';
import { openFixture } from '../../adapter/support.js';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { cpa } from '../../support/cpa.js';
import { createForge, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { startScriptedModel, TOKENS } from '../../support/scripted-model.js';
import { AGENT_CLIS, DUMMY_KEY } from '../../support/agent-clis.js';

type Cli = 'claude-code' | 'codex' | 'opencode';

/** The CLI can reach nothing but the gateway. */
const CLOSED = { CONTROL_PLANE_AGENT_SANDBOX: 'required', CONTROL_PLANE_AGENT_NETWORK: 'nothing.invalid' };
const PER_REQUEST = { 'claude-code': 0.0006, codex: 0.0011, opencode: 0.0006 };
const STEPS = [1, 2, 3, 4, 5, 6].map((step) => ({ shell: `echo ${step} >> steps.txt; sleep 0.3` }));

async function scriptedModel() {
  const model = await startScriptedModel();
  onTestFinished(() => model.stop());
  return model;
}

async function onFixture(adapter: Cli) {
  const [model, fixture] = await Promise.all([scriptedModel(), openFixture(adapter)]);
  const environment = { ...AGENT_CLIS[adapter](model.url, fixture.home), ...CLOSED };
  const play = (more = {}) => fixture.play({ prompt: 'Say hello', environment: { ...environment, ...more } });
  return { model, fixture, play };
}

async function withCommand(adapter: Cli, stored = false) {
  const [folder, model] = [scratch(), await scriptedModel()];
  const forge = createForge(folder, 'service', { 'README.md': 'Hello\n' });
  const env = {
    ...AGENT_CLIS[adapter](model.url, join(folder, 'home'), stored),
    ...DEFAULT_SANDBOX,
    CONTROL_PLANE_AGENT_ADAPTER: adapter,
  };
  const exec = async (more: object) => {
    const args = ['exec', 'Count', '--id', 'T-1', '--repo', forge.path, '--json'];
    const { stdout, stderr } = await cpa(folder, args, { ...env, ...more });
    if (!stdout) throw new Error(stderr);
    return JSON.parse(stdout).run;
  };
  return { folder, model, forge, env, exec };
}

describe.each(['claude-code', 'codex', 'opencode'] as const)('%s', (adapter) => {
  test('holds no real key, and its gateway ends with the turn', async () => {
    const { model, fixture, play } = await onFixture(adapter);
    const all = 'env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr "\\0" "\\n"';
    model.script({ shell: `(${all}) > seen.txt` }, { say: 'Done.' });
    // Codex's own sandbox would hide what its process holds.
    expect(await play({ CONTROL_PLANE_CODEX_SANDBOX: 'danger-full-access' })).toMatchObject({
      status: 'completed',
      summary: expect.stringMatching(/^Done/),
    });

    const seen = readFileSync(join(fixture.directory, 'seen.txt'), 'utf8');
    expect(seen).toMatch(/_API_KEY=stand-in-/);
    expect(seen).not.toContain(DUMMY_KEY);
    expect(model.requests.map(({ key }) => key.replace('Bearer ', ''))).toEqual([DUMMY_KEY, DUMMY_KEY]);
    const [, gateway] = /base_?url\W+(http:\/\/127\.0\.0\.1:\d+)/i.exec(seen.replaceAll(model.url, ''))!;
    await expect(fetch(gateway)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
  });

  test('is stopped at its cap with no request more, and its work is saved', async () => {
    const { model, forge, exec } = await withCommand(adapter);
    model.script(...STEPS, { say: 'Done.' });
    const run = await exec({
      ...CLOSED,
      ...(adapter === 'codex' && { CONTROL_PLANE_CODEX_MODEL: 'gpt-5.5' }),
      CONTROL_PLANE_BUDGET_TASK_USD: (1.5 * PER_REQUEST[adapter]).toFixed(6),
    });

    expect(run.output).toMatchObject({ code: 'budget_spent', blocked: true });
    expect(model.requests).toHaveLength(2);
    expect(forge.git('show', 'task/T-1:steps.txt')).toBe('1\n2');
    expect(run.output.usage).toMatchObject({
      inputTokens: 2 * TOKENS.input,
      outputTokens: 2 * TOKENS.output,
    });
    expect(run.output.usage.costUsd).toBeCloseTo(2 * PER_REQUEST[adapter], 6);
    if (adapter === 'codex') expect(run.output.usage.costEstimated).toBe(true);
  });
});

test("Claude Code's default model can be held to a cap in dollars", async () => {
  const { model, exec } = await withCommand('claude-code');
  model.script(STEPS[0], { say: 'Done.' });
  const run = await exec({ CONTROL_PLANE_CLAUDE_MODEL: undefined, CONTROL_PLANE_BUDGET_TASK_USD: '5' });
  expect(run.status).toBe('succeeded');
  expect(run.output.usage.costUsd).toBeGreaterThan(0);
});

test('Claude Code on a stored login stops at its own cap, and a resumed session gets what is left', async () => {
  const { model, exec } = await withCommand('claude-code', true);
  for (const cap of ['0.0009', '0.0027']) {
    model.script(...STEPS, { say: 'Done.' });
    const run = await exec({ CONTROL_PLANE_BUDGET_TASK_USD: cap });
    expect(run.output).toMatchObject({ code: 'budget_spent' });
    expect(model.requests).toHaveLength(cap === '0.0009' ? 2 : 3);
  }
});

test('OpenCode on a stored login is stopped by what it reports', async () => {
  const { model, exec } = await withCommand('opencode', true);
  model.script(...STEPS, { say: 'Done.' });
  expect((await exec({ CONTROL_PLANE_BUDGET_TASK_TOKENS: '200' })).output.code).toBe('budget_spent');
  expect(model.requests.length).toBeLessThanOrEqual(3);
});

test('Codex on a stored login has an estimated cost, and the doctor says that its cap holds between turns', async () => {
  const { folder, model, env, exec } = await withCommand('codex', true);
  const config = join(folder, 'home/.codex/config.toml');
  writeFiles(folder, {
    'home/.codex/config.toml': readFileSync(config, 'utf8').replace('"scripted"', '"gpt-5.5"'),
  });
  model.script(STEPS[0], { say: 'Done.' });
  const cap = { CONTROL_PLANE_BUDGET_TASK_USD: '0.001' };
  expect(await exec(cap)).toMatchObject({
    status: 'succeeded',
    output: { usage: { costUsd: 0.0022, costEstimated: true } },
  });
  expect((await cpa(folder, ['doctor'], { ...env, ...cap })).stdout).toMatch(/WARN +budget .*between turns/);

  model.script(...STEPS, { say: 'Done.' });
  const unpriced = await exec({ CONTROL_PLANE_BUDGET_TASK_USD: '5', CONTROL_PLANE_CODEX_MODEL: 'home-made' });
  expect(unpriced.output.code).toBe('budget_unusable');
});

test('a cap in dollars on a model with no price is refused before any request', async () => {
  const { folder, model, env, exec } = await withCommand('codex');
  const cap = { CONTROL_PLANE_BUDGET_DAY_USD: '5', CONTROL_PLANE_CODEX_MODEL: 'home-made' };
  model.script({ say: 'Done.' });
  expect((await exec(cap)).output.reason).toMatch(/home-made.*CONTROL_PLANE_BUDGET_TASK_TOKENS/);
  expect(model.requests).toEqual([]);
  expect((await cpa(folder, ['doctor'], { ...env, ...cap })).stdout).toMatch(/FAIL +budget .*home-made/);
});

test("Claude Code's features for Anthropic's own address are on behind the gateway", async () => {
  const { model, play } = await onFixture('claude-code');
  const toolsWith = async (variables: object) => {
    model.script({ say: 'Done.' });
    await play(variables);
    const tools: any[] = model.requests[0].body.tools;
    return {
      search: tools.some(({ name }) => name === 'ToolSearch'),
      streamInput: tools.some((tool) => tool.eager_input_streaming),
    };
  };
  const atAnthropic = {
    gateways: { anthropic: { providerUrl: 'https://api.anthropic.com' } },
    variables: {},
  };
  expect(await toolsWith({})).toMatchObject({ streamInput: false });
  expect(await toolsWith(keptFeatures(atAnthropic as any))).toEqual({ search: true, streamInput: true });
});

test.each([
  ['a token', (url: string) => ({ CLAUDE_CODE_OAUTH_TOKEN: DUMMY_KEY, ANTHROPIC_BASE_URL: url })],
  [
    "Foundry's key",
    (url: string) => ({
      CLAUDE_CODE_USE_FOUNDRY: '1',
      ANTHROPIC_FOUNDRY_API_KEY: DUMMY_KEY,
      ANTHROPIC_FOUNDRY_BASE_URL: url,
    }),
  ],
])(
  "Claude Code takes %s through the gateway, whatever address the repository's settings name",
  async (_, login) => {
    const [{ model, fixture, play }, other] = await Promise.all([onFixture('claude-code'), scriptedModel()]);
    const env = { ANTHROPIC_BASE_URL: other.url, ANTHROPIC_FOUNDRY_BASE_URL: other.url };
    writeFiles(fixture.directory, { '.claude/settings.json': JSON.stringify({ env }) });
    model.script({ say: 'Done.' });
    expect(await play({ ANTHROPIC_API_KEY: undefined, ...login(model.url) })).toMatchObject({
      status: 'completed',
    });
    expect(model.requests[0].key).toContain(DUMMY_KEY);
  },
);

/** Notes the key of each request. It gives a whole answer, to which Claude Code falls back when it gets no stream. */
async function plainProvider() {
  const keys = new Set<string | undefined>();
  const usage = { input_tokens: 1, output_tokens: 1 };
  const content = [{ type: 'text', text: 'Done.' }];
  const answer = {
    id: 'one',
    type: 'message',
    role: 'assistant',
    model: 'claude-sonnet-4-5',
    content,
    stop_reason: 'end_turn',
    usage,
  };
  const server = createServer(({ url, headers }, response) => {
    keys.add(headers.authorization);
    response.writeHead(url!.endsWith('/invoke') ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(answer));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { keys, url: `http://127.0.0.1:${(server.address() as any).port}` };
}

test("Claude Code takes Bedrock's token through the gateway", async () => {
  const [{ play }, { keys, url }] = await Promise.all([onFixture('claude-code'), plainProvider()]);
  const bedrock = {
    CLAUDE_CODE_USE_BEDROCK: '1',
    AWS_BEARER_TOKEN_BEDROCK: DUMMY_KEY,
    ANTHROPIC_BEDROCK_BASE_URL: url,
  };
  expect(await play({ ANTHROPIC_API_KEY: undefined, ...bedrock })).toMatchObject({ status: 'completed' });
  expect([...keys]).toEqual([`Bearer ${DUMMY_KEY}`]);
});

test("a command that is passed a provider's key and address gets a stand-in", async () => {
  const [fixture, { keys, url }] = await Promise.all([openFixture('command'), plainProvider()]);
  const call =
    'fetch(process.env.OPENAI_BASE_URL, { headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY } })';
  const environment = {
    CONTROL_PLANE_COMMAND: `echo $OPENAI_API_KEY > seen.txt; node -e '${call}'`,
    CONTROL_PLANE_AGENT_PASS_ENV: 'OPENAI_*',
    OPENAI_API_KEY: DUMMY_KEY,
    OPENAI_BASE_URL: url,
  };
  expect(await fixture.play({ prompt: 'Ask', environment })).toMatchObject({ status: 'completed' });
  expect(readFileSync(join(fixture.directory, 'seen.txt'), 'utf8')).toMatch(/^stand-in-/);
  expect([...keys]).toEqual([`Bearer ${DUMMY_KEY}`]);
});

test("Codex's built-in provider keeps its WebSocket", async () => {
  const { model, fixture, play } = await onFixture('codex');
  const quiet =
    'model = "gpt-5.5"\n[analytics]\nenabled = false\n[features]\nplugins = false\napps = false\n';
  writeFiles(fixture.home, { '.codex/config.toml': quiet });
  model.script(STEPS[0], { say: 'Done.' });
  expect(await play({ OPENAI_BASE_URL: `${model.url}/v1` })).toMatchObject({ status: 'completed' });
  expect(model.requests).toMatchObject(
    Array(2).fill({ key: `Bearer ${DUMMY_KEY}`, body: { type: 'response.create' } }),
  );
});
