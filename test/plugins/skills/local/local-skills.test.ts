import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { uniqueSleep } from '../../../process/support.js';
import { skillDaemon } from '../../../skills/support.js';

const fixture = (name: string) => fileURLToPath(new URL(`../../../skills/fixtures/${name}`, import.meta.url));
const PLAIN = ['add', 'later', 'over_quota', 'not_json', 'crash'].map((name) => `acme.plain:${name}`);

const daemon = skillDaemon({
  CONTROL_PLANE_SKILLS_LOCAL_PACKAGES: [fixture('tools.mjs'), 'acme', ...PLAIN, 'acme.plain:absent'].join(
    ',',
  ),
  CONTROL_PLANE_SKILLS_LOCAL_ENV: '{"REGION": "north"}',
  CONTROL_PLANE_SKILLS_CONCURRENCY: '2',
  PYTHONPATH: fixture('python'),
  FORGE_TOKEN: 'forge-token-of-the-daemon',
});

const local = (entrypoint: string) => ({ protocol: 'local', entrypoint });
const call = (entrypoint: string, inputs = {}, contract = {}) =>
  daemon.call(local(entrypoint), inputs, contract);

describe('a JavaScript skill', () => {
  it('gives its output and cost, whatever it prints', async () => {
    expect(await call('tools:greet', { name: 'Zoë' })).toMatchObject({
      status: 'succeeded',
      output: { greeting: 'Hello, Zoë', skill: expect.stringMatching(/@1$/) },
      cost: { cents: 2 },
    });
  });

  it("gets its own variables and none of the daemon's", async () => {
    const { output } = await call('tools:variables');
    expect(output.region).toBe('north');
    expect(output.names.filter((name: string) => /TOKEN|KEY|SKILLS|DATA_DIR/.test(name))).toEqual([]);
  });

  it('names its own failure, with secrets taken out', async () => {
    const raised = { code: 'no_stock', details: { sku: 7 } };
    const { error } = await call('tools:raise', { ...raised, message: 'Tried forge-token-of-the-daemon.' });
    expect(error).toMatchObject({ ...raised, retryable: false, message: expect.stringMatching(/^Tried /) });
    expect(error.message).not.toContain('of-the-daemon');
    expect((await call('tools:raise', { code: 'Not A Code' })).error.code).toBe('skill_error');
  });

  it('is tried again after a crash, while attempts remain', async () => {
    expect(await call('tools:crash', {}, { retryPolicy: { maxAttempts: 2 } })).toMatchObject({
      status: 'failed',
      attempt: 2,
      error: { code: 'skill_crashed', message: expect.stringMatching(/exited with 3.*last words/) },
    });
  });

  it('is ended at its time limit, with its descendants', async () => {
    const { sleep, alive } = uniqueSleep();
    const ended = call('tools:hang', { command: sleep }, { timeoutSeconds: 5 });
    await expect.poll(alive).toBe(1);
    expect((await ended).error).toMatchObject({ code: 'timeout', retryable: true });
    expect(alive()).toBe(0);
  });

  it('is ended when it is cancelled, and holds up no other call', async () => {
    const { sleep, alive } = uniqueSleep();
    const { id } = await daemon.invoke(local('tools:hang'), { command: sleep }, { timeoutSeconds: 200 });
    await expect.poll(alive).toBe(1);
    expect((await call('tools:greet')).status).toBe('succeeded');
    await daemon.api(`/v1/skill-invocations/${id}:cancel`, {});
    await expect.poll(alive).toBe(0);
    expect(await daemon.ended(id)).toMatchObject({ status: 'cancelled', output: null });
  });
});

describe('an output', () => {
  const violation = { code: 'output_contract_violation', retryable: false };

  it('is held to its schema, formats included', async () => {
    const outputs = {
      type: 'object',
      required: ['id'],
      properties: { at: { type: 'string', format: 'date' } },
    };
    const { error } = await call('tools:echo', { value: { at: 'soon' } }, { outputs });
    expect(error).toMatchObject({ ...violation, details: { errors: [{ path: '/' }, { path: '/at' }] } });
  });

  it.each([
    ['no object', 'tools:echo', { value: [1] }, 'must be a JSON object'],
    ['over 256 KiB', 'tools:text', { length: 300_000 }, '256 KiB'],
    ['over what is read', 'tools:text', { length: 5 << 20 }, '4 MiB'],
    [
      "holding the daemon's secret",
      'tools:echo',
      { value: { a: 'forge-token-of-the-daemon' } },
      'credentials',
    ],
  ])('is refused when it is %s', async (_name, entrypoint, inputs, cause) => {
    const { error } = await call(entrypoint, inputs);
    expect(error).toMatchObject({ ...violation, message: expect.stringContaining(cause) });
  });
});

describe('a Python skill', () => {
  it.each([
    ['acme.plain:add', { status: 'succeeded', output: { sum: 5, label: 'сумма' } }],
    ['acme.plain:later', { output: { awaited: true } }],
    ['acme.declared:run', { output: { ran: true } }],
    [
      'acme.declared:sdk',
      { output: { inputs: { a: 2 }, meta: { timeoutSeconds: 60 } }, cost: { tokens: 7 } },
    ],
    ['acme.plain:over_quota', { error: { code: 'quota_exceeded', retryable: true, details: { limit: 5 } } }],
    ['acme.plain:not_json', { error: { code: 'output_contract_violation' } }],
    ['acme.plain:crash', { error: { code: 'skill_crashed', retryable: true } }],
  ])('%s', async (entrypoint, expected) => {
    expect(await call(entrypoint, { a: 2, b: 3, label: 'сумма' })).toMatchObject(expected);
  });

  it('reports a plain exception by its class', async () => {
    expect((await call('acme.plain:add')).error).toMatchObject({
      code: 'skill_error',
      message: "KeyError: 'a'",
    });
  });

  it('is not offered when it cannot be imported', async () => {
    const { id } = await daemon.invoke(local('acme.plain:absent'));
    await call('acme.plain:later');
    expect(await daemon.api(`/v1/skill-invocations/${id}`)).toMatchObject({ status: 'pending', attempt: 0 });
    expect(daemon.log()).toMatch(/acme\.broken.*a_module_that_is_not_installed.*not offered/);
  });
});

describe('a task whose type declares execution', () => {
  async function addTask(entrypoint: string, customFields: object, inputs?: object | string, contract = {}) {
    const skill = await daemon.register(local(entrypoint), contract);
    await daemon.api('/ext/task-types', { key: skill, execution: { skill, version: '1', inputs } });
    const { id } = await daemon.api('/v1/tasks', { title: 'Ada', typeKey: skill, customFields });
    const runs = async () => (await daemon.api(`/v1/runs?taskId=${id}`)).items;
    const endedRun = async () => {
      await expect.poll(async () => (await runs()).at(-1)?.status ?? 'running').not.toBe('running');
      return (await runs()).at(-1);
    };
    return { id, skill, runs, endedRun };
  }

  it('is done by one invocation, with inputs read from the task', async () => {
    const paths = {
      a: '$.customFields.terms[0]',
      b: '$.customFields.terms[1]',
      label: '$.title',
      c: '$.none.x',
    };
    const task = await addTask('acme.plain:add', { terms: [2, 3] }, paths);
    const run = await task.endedRun();
    expect(run).toMatchObject({
      status: 'succeeded',
      output: { status: 'succeeded', artifactId: expect.any(String) },
    });
    const invocation = await daemon.ended(run.output.skillInvocationId);
    expect(invocation).toMatchObject({ idempotencyKey: `execution:${run.id}`, output: { sum: 5 } });
    expect(invocation.inputs).toEqual({ a: 2, b: 3, label: 'Ada' });
  });

  it("fails with the skill's code, or with the reason that the call was refused", async () => {
    const raising = await addTask('tools:raise', { code: 'no_stock' });
    const refused = await addTask('tools:greet', {}, undefined, {
      inputs: { type: 'object', required: ['name'] },
    });
    expect((await raising.endedRun()).failureReason).toBe('skill_invocation_failed: no_stock');
    expect((await refused.endedRun()).failureReason).toBe('skill_invocation_rejected: invalid_skill_inputs');
  });

  it('ends the skill when the task is cancelled', async () => {
    const { sleep, alive } = uniqueSleep();
    const task = await addTask('tools:hang', { command: sleep }, undefined, { timeoutSeconds: 200 });
    await expect.poll(alive).toBe(1);
    await daemon.api(`/ext/tasks/${task.id}:cancel`, {});
    expect((await task.endedRun()).status).toBe('cancelled');
    await expect.poll(alive).toBe(0);
  });

  it('fails when its invocation alone is cancelled', async () => {
    const retryPolicy = { maxAttempts: 2, backoffSeconds: 600 };
    const task = await addTask('tools:raise', { code: 'busy', retryable: true }, undefined, { retryPolicy });
    const lastRequest = async () =>
      (await daemon.api('/v1/events?tail=1&types=skill.invocation_requested')).items[0];
    await expect.poll(async () => (await lastRequest())?.payload.skill).toBe(`${task.skill}@1`);
    await daemon.api(`/v1/skill-invocations/${(await lastRequest()).entityId}:cancel`, {});
    expect((await task.endedRun()).failureReason).toBe('skill_invocation_cancelled: cancelled');
  });

  it('is left alone by a runner that lacks the skill', async () => {
    const lacking = await addTask('elsewhere:run', {});
    await (await addTask('acme.plain:later', {})).endedRun();
    expect(await lacking.runs()).toEqual([]);
  });
});
