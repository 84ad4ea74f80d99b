import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { cpa } from '../support/cpa.js';
import { createForge } from '../support/repositories.js';
import { makeFolder, removeFolder } from '../support/scratch.js';

/** The operator's calls to the built-in server whose data is under `folder`. Each call registers a skill of its own. */
export function skillOperator(folder: string) {
  const read = (name: string) => readFileSync(join(folder, 'data/server', name), 'utf8').trim();
  let registered = 0;

  const api = async (path: string, body?: object): Promise<any> => {
    const response = await fetch(`${read('address')}/api${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${read('operator.key')}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  };
  const register = async (implementation: object, terms = {}) => {
    const name = `skill-${++registered}`;
    const contract = { inputs: { type: 'object' }, outputs: { type: 'object' }, implementation, ...terms };
    await api('/ext/skills', { name, version: '1', contract });
    return name;
  };
  const invoke = async (implementation: object, inputs = {}, terms = {}) =>
    api(`/v1/skills/${await register(implementation, terms)}@1:invoke`, { inputs });
  const ended = async (id: string) => {
    const invocation = () => api(`/v1/skill-invocations/${id}`);
    await expect.poll(async () => (await invocation()).status).not.toMatch(/pending|running/);
    return invocation();
  };
  const call = async (...args: Parameters<typeof invoke>) => ended((await invoke(...args)).id);
  return { api, read, register, invoke, ended, call };
}

/** One `cpa up` for all the tests of a file. */
export function skillDaemon(env: Record<string, string>) {
  const folder = makeFolder();
  let child: ReturnType<typeof cpa>;
  let log = '';
  beforeAll(async () => {
    const variables = { CONTROL_PLANE_AGENT_ADAPTER: 'echo', ...env };
    child = cpa(folder, ['up', '--repo', createForge(folder).path], variables);
    child.stderr.on('data', (chunk) => (log += chunk));
    await vi.waitFor(() => expect(log).toContain('"msg":"Listening"'), { timeout: 100_000 });
  });
  afterAll(async () => {
    child.kill('SIGKILL');
    await child;
    await removeFolder(folder);
    expect(log).not.toMatch(/An error escaped|internal error/);
  });
  return { ...skillOperator(folder), log: () => log };
}
