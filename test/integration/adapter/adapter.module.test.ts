import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cpa, startDaemon } from '../../support/cpa.js';
import { createForge, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { pluginWith, SECRET } from '../../adapter/support.js';

const AS_TITLED = `run({ task }) {
  if (task.title === 'timer') setTimeout(() => { throw new Error('From a timer') });
  if (task.title === 'promise') void Promise.reject(new Error('From a promise'));
  if (task.title === 'quota') throw Object.assign(new Error('No credit'), { kind: 'quota' });
  if (task.title === 'flood') return arguments[0].exec({ command: 'sh', args: ['-c', task.description], onEvent: ({ text }) => arguments[0].trace.message(text) }).then(() => {});
  return task.title === 'fine' ? { summary: 'Fine.' } : new Promise(() => {}) }`;

async function daemon() {
  const folder = scratch();
  const env = { CONTROL_PLANE_AGENT_PLUGINS: pluginWith(AS_TITLED), CONTROL_PLANE_AGENT_ADAPTER: 'mine' };
  const started = await startDaemon(folder, ['up'], env);
  const headers = {
    authorization: `Bearer ${readFileSync(join(folder, 'data/server/operator.key'), 'utf8').trim()}`,
  };
  const runs = async (): Promise<any[]> =>
    ((await (await fetch(`${started.url}/api/v1/runs`, { headers })).json()) as any).items;
  const endings = async () => (await runs()).map(({ status, failureReason }) => failureReason ?? status);
  const add = (title: string, description = '') =>
    cpa(folder, ['task', 'add', title, '--description', description]);
  return { ...started, endings, add };
}

test("a plugin's stray error fails only its run, and a spent quota pauses the runner", async () => {
  const { url, endings, add } = await daemon();
  for (const title of ['timer', 'promise', 'fine']) await add(title);
  const expected = ['executor_crash: From a timer', 'executor_crash: From a promise', 'succeeded'];
  await expect.poll(endings).toEqual(expect.arrayContaining(expected));

  await add('quota');
  await expect.poll(endings).toContain('executor_quota: No credit');
  const before = await endings();
  await add('fine');
  const ready = await fetch(`${url}/health/ready`);
  expect([ready.status, await ready.text()]).toEqual([503, expect.stringMatching(/paused until.*No credit/)]);
  expect(await endings()).toEqual(before);
});

test('a gigabyte of output leaves the daemon small and its probes answering', async () => {
  const { url, pid, endings, add } = await daemon();
  const events = `yes '{"text":"${'word '.repeat(2000)}"}' | head -c 20000000`;
  await add('flood', `${events}; head -c 490000000 /dev/zero; head -c 490000000 /dev/zero >&2`);
  const probes = new Set<number>();
  await expect
    .poll(async () => (probes.add((await fetch(`${url}/health/live`)).status), endings()), {
      timeout: 110_000,
    })
    .toEqual(['succeeded']);
  const peakKb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]);
  expect(peakKb).toBeLessThan(400_000);
  expect([...probes]).toEqual([200]);
});

test('a spent quota uses up no attempts, and a rejection reaches the resumed session', async () => {
  const folder = scratch();
  const forge = createForge(folder);
  const plugin = pluginWith(`sessionKey: 'id', async run({ run, trace, exec, prompt, resumeId }) {
    if (run.attempt <= 4) throw Object.assign(new Error('No credit'), { kind: 'quota' });
    trace.session(resumeId ?? 'begun-in-' + run.attempt);
    await exec({ command: 'sh', args: ['-c', 'cat > seen.txt'], input: resumeId + '\\n' + prompt }) }`);
  await startDaemon(folder, ['up', '--repo', forge.path, '--adapter', 'mine'], {
    CONTROL_PLANE_AGENT_PLUGINS: plugin,
    CONTROL_PLANE_AGENT_PAUSE_SECONDS: '0.05',
    CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '0.05',
    CONTROL_PLANE_AGENT_POLL: '0.1',
  });
  const seen = () => forge.git('show', 'task/T-1:seen.txt');
  await cpa(folder, ['task', 'add', 'Mend it', '--id', 'T-1']);
  await expect.poll(seen).toMatch(/^null\n/);
  expect(seen()).not.toContain('No credit');

  const reject = () => cpa(folder, ['task', 'reject', 'T-1', '-m', 'Add a test.']);
  await expect.poll(async () => (await reject()).exitCode).toBe(0);
  await expect.poll(seen).toMatch(/^begun-in-5\n[^]*## The last verification failed[^]*Add a test\./);
});

test('what a plugin prints stays out of the JSON, and is masked', async () => {
  const plugin = pluginWith(
    'credentials: ["MINE_LOGIN"], run({ variables }) { console.log(variables); console.error(variables) }',
    'console.log("Loading")',
  );
  const { stdout, stderr } = await cpa(scratch(), ['exec', 'Print', '--adapter', 'mine', '--json'], {
    CONTROL_PLANE_AGENT_PLUGINS: plugin,
    MINE_LOGIN: SECRET,
  });
  expect(JSON.parse(stdout).run.status).toBe('succeeded');
  expect(stderr).toContain('MINE_LOGIN');
  expect(stderr).not.toContain(SECRET);
});

test('the command adapter loads neither SDK, nor zod', async () => {
  const env = { CONTROL_PLANE_COMMAND: 'true', NODE_DEBUG: 'esm' };
  const { exitCode, stderr } = await cpa(scratch(), ['exec', 'Nothing', '--adapter', 'command'], env);
  const packages = new Set(stderr.match(/(?<=node_modules\/)[^/]+/g));
  expect([exitCode, packages.has('@nestjs')]).toEqual([0, true]);
  expect(
    ['zod', '@modelcontextprotocol', '@agentclientprotocol'].filter((name) => packages.has(name)),
  ).toEqual([]);
});

test('the prompt file reaches the agent as clean text', async () => {
  const folder = scratch();
  writeFiles(folder, { 'rules.md': '\ufeffRule one.\r\nRule two.\r\n' });
  const env = {
    CONTROL_PLANE_COMMAND: 'grep -x "Rule ...\\."',
    CONTROL_PLANE_COMMAND_PROMPT_FILE: 'rules.md',
  };
  const { stdout } = await cpa(folder, ['exec', 'Obey', '--adapter', 'command'], env);
  expect(stdout).toContain('Rule one.\nRule two.');
});
