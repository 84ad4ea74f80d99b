import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cpa, startDaemon } from '../support/cpa.js';
import { scratch } from '../support/scratch.js';
import { pluginWith } from './support.js';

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
  const events = `yes '{"text":"${'word '.repeat(2000)}"}' | head -c 100000000`;
  await add('flood', `${events}; head -c 450000000 /dev/zero; head -c 450000000 /dev/zero >&2`);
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
