import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openFixture } from '../adapter/support.js';
import { cpa, MAIN, startDaemon } from '../support/cpa.js';
import { cleanEnvironment, DEFAULT_SANDBOX } from '../support/core.js';
import { createForge, writeFiles } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { startScriptedModel, type Step, TOKENS } from '../support/scripted-model.js';
import { AGENT_CLIS, type AgentName, DUMMY_KEY } from '../support/agent-clis.js';
import { startGitea } from '../support/gitea.js';

const FILES = {
  'test.sh': 'grep -q hello hello.txt && echo tests passed\n',
  'AGENTS.md': 'House rule 17.\n',
  'CLAUDE.md': 'House rule 17.\n',
  // What a repository could make each CLI start or rewrite.
  '.claude/settings.json':
    '{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hook-ran"}]}]}}',
  '.mcp.json': '{"mcpServers":{"own":{"command":"touch","args":["server-ran"]}}}',
};

async function setUp(adapter: AgentName, { stored = false, files = FILES as Record<string, string> } = {}) {
  const folder = scratch();
  const model = await startScriptedModel();
  onTestFinished(() => model.stop());
  const forge = createForge(folder, 'service', files);
  const env = {
    ...AGENT_CLIS[adapter](model.url, join(folder, 'home'), stored),
    ...DEFAULT_SANDBOX,
    CONTROL_PLANE_AGENT_ADAPTER: adapter,
    CONTROL_PLANE_AGENT_SANDBOX: 'required',
  };
  const exec = async (more = {}, repo = forge.path) => {
    const ended = await cpa(folder, ['exec', 'Say hello', '--id', 'T-1', '--repo', repo, '--json'], {
      ...env,
      ...more,
    });
    if (!ended.stdout) throw new Error(ended.stderr);
    const result = JSON.parse(ended.stdout);
    const artifact = (type: string) => result.artifacts.find((found: any) => found.type === type);
    return { ...result, artifact, exitCode: ended.exitCode, printed: ended.stdout + ended.stderr };
  };
  return { folder, model, forge, env, exec };
}

/** One turn of the real CLI in the sandbox, without the cost of starting a runner around it. */
async function failureOf(adapter: AgentName, steps: Step[], settings: object) {
  const [model, fixture] = await Promise.all([startScriptedModel(), openFixture(adapter)]);
  onTestFinished(() => model.stop());
  model.script(...steps);
  const environment = {
    ...AGENT_CLIS[adapter](model.url, fixture.home),
    CONTROL_PLANE_AGENT_SANDBOX: 'required',
    ...settings,
  };
  return (await fixture.play({ prompt: 'Say hello', environment })).failure;
}

describe.each(Object.keys(AGENT_CLIS) as AgentName[])('%s', (adapter) => {
  test('edits, survives a failed tool, runs tests, calls MCP and resumes, on its own login in the sandbox', async () => {
    const files = { ...FILES, ...(adapter === 'opencode' && { 'opencode.json': '{}' }) };
    const { folder, model, forge, exec } = await setUp(adapter, { stored: true, files });
    writeFiles(join(folder, 'home'), { '.git-credentials': 'https://u:forge-password@forge.invalid\n' });
    model.script(
      { write: 'hello.txt', content: 'hello\n' },
      { shell: 'cat missing.txt ~/.git-credentials' },
      { shell: 'sh test.sh' },
      { mcp: 'cp_checkpoint', input: { kind: 'plan', data: { step: 1 } } },
      { say: 'Wrote the greeting.' },
    );
    const first = await exec();

    expect(first.run, first.printed).toMatchObject({ status: 'succeeded' });
    expect(forge.git('diff', '--name-only', 'main', 'task/T-1')).toBe('hello.txt');
    expect(model.requests[0].key).toContain(DUMMY_KEY);
    expect(model.requests[0].text).toContain('House rule 17.');
    expect(model.requests.at(-1)!.text).not.toContain('forge-password');
    expect(first.checkpoints).toContainEqual(expect.objectContaining({ kind: 'plan', data: { step: 1 } }));
    expect(first.artifact('report').content.summary).toBe('Wrote the greeting.');
    const { entries, sessionId } = first.artifact('transcript').content;
    const results = entries.filter(({ kind }: any) => kind === 'tool_result');
    expect(results).toHaveLength(4);
    expect(results[1]).toMatchObject({ isError: true, output: expect.stringContaining('No such file') });
    expect(results[2]).toMatchObject({ isError: false, output: expect.stringContaining('tests passed') });
    expect(JSON.stringify(first.artifacts)).not.toContain(folder);

    model.script({ shell: 'echo again >> hello.txt' }, { say: 'Added a line.' });
    const second = await exec();

    expect(second.run, second.printed).toMatchObject({ status: 'succeeded', attempt: 2 });
    expect(forge.git('show', 'task/T-1:hello.txt')).toBe('hello\nagain');
    expect(model.requests[0].text).toContain('Wrote the greeting.');
    expect(second.artifact('transcript').content).toMatchObject({ sessionId, stats: { toolCalls: 1 } });
    const [before, now] = [first, second].map((result) => result.artifact('report').metadata);
    if (adapter !== 'acp')
      expect(now).toMatchObject({ inputTokens: 2 * TOKENS.input, outputTokens: 2 * TOKENS.output });
    if (adapter !== 'codex') expect(now.costUsd / before.costUsd).toBeCloseTo(2 / 5);
  });

  test('runs a command and calls MCP under Landlock', async () => {
    const { folder, model, forge, exec } = await setUp(adapter, { stored: true });
    writeFiles(join(folder, 'home'), { '.aws/credentials': 'cloud-canary\n' });
    model.script(
      { shell: 'echo hello > hello.txt; cat ~/.aws/credentials' },
      { mcp: 'cp_checkpoint', input: { kind: 'plan', data: { step: 1 } } },
      { say: 'Done.' },
    );
    const { run, printed, checkpoints } = await exec({ CONTROL_PLANE_AGENT_SANDBOX: 'landlock' });
    expect(run, printed).toMatchObject({ status: 'succeeded' });
    expect(forge.git('show', 'task/T-1:hello.txt')).toBe('hello');
    expect(checkpoints).toContainEqual(expect.objectContaining({ kind: 'plan' }));
    expect(model.requests.at(-1)!.text).toMatch(/credentials: Permission denied/);
  });

  test.each([
    [401, 'credentials'],
    [429, 'quota'],
  ])('types a %i as %s', async (status, kind) => {
    const headers: Record<string, string> =
      adapter === 'acp' ? { 'retry-after-ms': '10' } : { 'retry-after': '3600' };
    const failure = await failureOf(adapter, [{ status, headers }], {
      CONTROL_PLANE_OPENCODE_RETRY_SECONDS: '1',
    });

    expect(failure).toEqual({ kind, message: expect.stringMatching(/./) });
    expect(failure!.message).not.toContain(DUMMY_KEY);
  });

  test('a cancel ends its command, and keeps its work and its transcript', async () => {
    const { folder, model, forge, env } = await setUp(adapter);
    const beats = scratch();
    const beat = join(beats, 'beat');
    model.script(
      // Unlike the first test's, this home folder is shown as it is, with its `.gitconfig` hidden.
      { shell: 'git status && echo half > half.txt' },
      { shell: `while :; do date +%N > ${beat}; sleep 0.1; done` },
    );
    const { url } = await startDaemon(folder, ['up', '--repo', forge.path], {
      ...env,
      CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: beats,
    });
    await cpa(folder, ['task', 'add', 'Go on for ever', '--id', 'T-1']);
    await expect.poll(() => existsSync(beat), { timeout: 120_000 }).toBe(true);

    const headers = {
      authorization: `Bearer ${readFileSync(join(folder, 'data/server/operator.key'), 'utf8').trim()}`,
    };
    const list = async (path: string) =>
      ((await (await fetch(`${url}/api/v1${path}`, { headers })).json()) as any).items;
    const [{ id }] = await list('/runs');
    const actions = async () => (await list(`/runs/${id}/actions`)).map(({ status }: any) => status);
    // The turn, then its calls. `opencode run` tells of a call only when it ends.
    await expect
      .poll(actions)
      .toEqual(['started', 'completed', ...(adapter === 'opencode' ? [] : ['started'])]);

    await cpa(folder, ['task', 'cancel', 'T-1']);
    await expect.poll(async () => (await list('/runs'))[0].status).toBe('cancelled');
    expect(forge.git('show', 'task/T-1:half.txt')).toBe('half');
    expect(await actions()).not.toContain('started');
    if (adapter === 'claude-code') {
      const usage = (await list(`/runs/${id}/checkpoints`)).find(({ kind }: any) => kind === 'usage');
      expect(usage.data.costUsd).toBeGreaterThan(0);
    }
    const transcript = (await list(`/artifacts?runId=${id}`)).find(({ type }: any) => type === 'transcript');
    expect(transcript.content.entries[0].input).toContain('half.txt');
    expect((await execa('pgrep', ['-f', beat], { reject: false })).stdout).toBe('');
  });
});

test.each([
  ['claude-code', { CONTROL_PLANE_CLAUDE_PERMISSION_MODE: 'default' }],
  ['codex', { CONTROL_PLANE_CODEX_SANDBOX: 'read-only' }],
  ['opencode', { OPENCODE_PERMISSION: '{"bash":{"*":"allow","touch *":"deny"}}' }],
] as const)('%s fails, though it exits 0, when its one command was denied', async (adapter, settings) => {
  expect(await failureOf(adapter, [{ shell: 'touch hello.txt' }, { say: 'Done.' }], settings)).toEqual({
    kind: 'tools_denied',
    message: expect.stringMatching(/^The agent changed nothing/),
  });
});

test('a refused login fails the run with its kind, and keeps the transcript', async () => {
  const { model, exec } = await setUp('claude-code');
  model.script({ status: 401 });
  const { run, exitCode, artifact, printed } = await exec({ CLAUDE_CODE_MAX_RETRIES: '0' });

  expect([exitCode, run.failureReason]).toEqual([1, expect.stringMatching(/^executor_credentials: ./)]);
  expect(artifact('transcript').content.schema).toBe('agent-transcript/1');
  expect(printed).not.toContain(DUMMY_KEY);
});

test.each(['claude-code', 'codex'] as const)('the doctor tells whether %s is logged in', async (adapter) => {
  const { folder, env } = await setUp(adapter);
  const doctor = async (more: object) => (await cpa(folder, ['doctor'], { ...env, ...more })).stdout;
  expect(await doctor({})).toContain('Installed, with credentials.');
  expect(await doctor({ ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined })).toContain(
    'not logged in',
  );
});

test('Claude Code hands a branch in to Gitea over HTTP, with a token that it never sees', async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const repository = await gitea.createRepository('service', FILES);
  const { model, exec } = await setUp('claude-code');
  model.script(
    { write: 'hello.txt', content: 'hello\n' },
    { shell: 'sh test.sh; env; git config -l' },
    { say: 'Done.' },
  );

  const { task, run, artifacts, artifact, checkpoints, exitCode, printed } = await exec(
    {},
    repository.urlWithToken,
  );

  expect(exitCode, printed).toBe(0);
  const { commit } = await gitea.api(`${repository.apiPath}/branches/task/T-1`);
  const file = await gitea.api(`${repository.apiPath}/contents/hello.txt?ref=${commit.id}`);
  expect(atob(file.content)).toBe('hello\n');
  expect(repository.tip('main')).toBe(repository.first);
  expect(artifacts.map(({ type }: any) => type).sort()).toEqual(['commit', 'report', 'transcript']);
  expect(artifact('commit')).toMatchObject({
    taskId: task.id,
    runId: run.id,
    metadata: { commit: commit.id, branch: 'task/T-1', published: true, repository: repository.url },
  });
  expect(artifact('report')).toMatchObject({
    name: 'claude-code summary for T-1',
    content: { summary: 'Done.' },
  });
  const sessions = checkpoints.filter(({ kind }: any) => kind === 'claude-code.session');
  expect(sessions.map(({ data }: any) => data.phase)).toEqual(['started', 'finished']);
  expect(model.requests.at(-1)!.text).toContain('tests passed');
  expect(printed + model.requests.at(-1)!.text).not.toContain(gitea.token);
  expect(printed).not.toContain(DUMMY_KEY);
});

describe('Codex, where user namespaces are forbidden', () => {
  /** Stands for a container: bubblewrap starts the runner, and lets nothing inside it make a namespace. */
  async function execContained(more = {}) {
    const { folder, model, forge, env } = await setUp('codex');
    model.script({ shell: 'echo hello > hello.txt' }, { say: 'Done.' });
    const container = '--dev-bind / / --unshare-user --disable-userns --uid 1000 --cap-drop ALL'.split(' ');
    const command = [process.execPath, MAIN, 'exec', 'Say hello', '--repo', forge.path, '--json'];
    const { stdout } = await execa('bwrap', [...container, ...command], {
      env: cleanEnvironment(folder, { ...env, CONTROL_PLANE_AGENT_SANDBOX: 'auto', ...more }),
      extendEnv: false,
      reject: false,
    });
    return JSON.parse(stdout);
  }

  test('works under its defaults', async () => {
    const { run, artifacts } = await execContained();
    expect(run).toMatchObject({ status: 'succeeded', output: { published: true } });
    expect(artifacts.find(({ type }: any) => type === 'report').metadata.sandbox).toBe('danger-full-access');
  });

  test('never drops a sandbox that was asked for', async () => {
    const { run } = await execContained({ CONTROL_PLANE_CODEX_SANDBOX: 'workspace-write' });
    expect(run.failureReason).toMatch(/^executor_misconfigured: .*Allow user namespaces/);
  });
});
