import { rmSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { coreOf } from '../../src/modules/adapter/conformance/core.js';
import type { Profile } from '../../src/modules/config/profile.js';
import { TestServices } from '../../src/modules/test-services/test-services.js';
import { fleetNode, PASSWORD } from '../integration/contract/taimen/fleet-node.js';
import { scratch } from '../support/scratch.js';

const env = new Map([['DB', '{{{user}}}:{password}@{host}:{port}/{database}']]);
const FILE = { services: new Map([['db', { template: 'postgres-16', env }]]) };

async function open(variables = {}) {
  const node = await fleetNode(scratch());
  const { settings, secrets, log } = coreOf({
    ...node.variables,
    CONTROL_PLANE_AGENT_KEY: 'coder',
    ...variables,
  });
  const services = new TestServices(settings, { agent: null } as Profile, secrets, log);
  onTestFinished(() => services.onApplicationShutdown());
  return { node, secrets, hold: (signal = new AbortController().signal) => services.hold(FILE, signal) };
}

it('asks again after an outage or a restart of the node, and fills in the variables', async () => {
  const { node, secrets, hold } = await open();
  node.next.submit.push([503]);
  node.next.poll.push([404]);
  const held = await hold();
  expect(held.env).toEqual({ DB: `{tester}:${PASSWORD}@127.0.0.1:${node.port}/scratch` });
  node.next.release.push([429]);
  await held.release();
  await held.release();
  expect(node.calls.join(' ')).toBe('submit submit poll submit poll release release');
  expect(secrets.occurIn(PASSWORD)).toBe(true);
});

it('keeps the services with the token of the moment, until the node has forgotten them', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { node, hold } = await open();
  const others = vi.getTimerCount();
  await hold();
  node.replaceToken();
  node.next.heartbeat.push([404]);
  expect(vi.getTimerCount()).toBe(others + 1);
  vi.advanceTimersByTime(60_000);
  await expect.poll(() => [node.calls.at(-1), vi.getTimerCount()]).toEqual(['heartbeat', others]);
});

it.each([
  ['submit', 401, {}, 'test_services_refused', false],
  ['submit', 422, { detail: { code: 'invalid_request' } }, 'test_services_refused', false],
  ['submit', 422, { detail: { code: 'service_quota_exceeded' } }, 'service_quota_exceeded', false],
  [
    'poll',
    200,
    { status: 'rejected', reason: 'service_template_unavailable' },
    'service_template_unavailable',
    false,
  ],
  ['poll', 200, { status: 'rejected', reason: 'other' }, 'test_services_refused', false],
  ['poll', 200, { status: 'unavailable' }, 'test_services_unavailable', false],
  ['poll', 200, { status: 'odd' }, 'test_services_refused', true],
  ['poll', 200, { replica: 4 }, 'test_services_refused', true],
  ['poll', 200, { requestId: 'another' }, 'test_services_refused', true],
  ['poll', 200, { services: {} }, 'test_services_refused', true],
  ['poll', 200, { services: { db: { host: '127.0.0.1', port: 0 } } }, 'test_services_refused', true],
])('takes a %s answered with %i %j as %s', async (call, status, body, code, isReleased) => {
  const { node, hold } = await open();
  node.next[call].push([status, body]);
  await expect(hold()).rejects.toMatchObject({ code });
  expect(node.calls.includes('release')).toBe(isReleased);
  await (await hold()).release();
});

it('offers none without a token, and asks for none when the host provides them', async () => {
  const { node, hold } = await open();
  rmSync(node.variables.FLEET_SERVICES_TOKEN_FILE);
  await expect(hold()).rejects.toMatchObject({ code: 'test_services_not_offered' });
  const hosted = await open({ CONTROL_PLANE_AGENT_SERVICES: 'host' });
  expect([(await hosted.hold()).env, hosted.node.calls, node.calls]).toEqual([{}, [], []]);
});

it('lets runs take turns, also after one has stopped waiting', async () => {
  const { node, hold } = await open();
  const first = await hold();
  const stop = new AbortController();
  const stopped = hold(stop.signal);
  stop.abort(new Error('cancelled'));
  await expect(stopped).rejects.toThrow('cancelled');
  const second = hold();
  await first.release();
  await (await second).release();
  expect(node.calls.join(' ')).toBe('submit poll release submit poll release');
});
