import { randomUUID } from 'node:crypto';
import { request } from 'node:http';
import { expect, it } from 'vitest';
import { ROLES } from '../../../src/modules/protocol/team.js';
import { ConsoleModule } from '../../../src/modules/server/console/console.module.js';
import { callerOf, startHarness } from '../suite/harness.js';

const start = () => startHarness(async () => ({}), { imports: [ConsoleModule.forRoot({ forges: [] })] });

it('lets each role past exactly the routes whose permissions it holds', async () => {
  const { server, operator, runner } = await start();
  const { paths } = (await (await fetch(`${server.url}/openapi.json`)).json()) as any;
  const routes = Object.entries<any>(paths).flatMap(([path, item]) =>
    Object.entries<any>(item).map(([method, operation]) => ({
      method: method.toUpperCase(),
      path: path.replace(/\{\w+\}/g, randomUUID()),
      needs: operation['x-access'].needs as string[],
    })),
  );
  expect(routes.length).toBeGreaterThan(70);
  const roles = [
    { key: server.keys.operator, held: (await operator.get('/harness/context')).permissions },
    { key: server.keys.runner, held: (await runner.get('/harness/context')).permissions },
  ];
  for (const role of ROLES) {
    const { apiKey: key } = await operator.post('/ext/users', { name: `The ${role}`, role });
    roles.push({ key, held: (await callerOf(server.url, key).get('/ext/me')).permissions });
  }
  const [viewer, member] = roles.slice(-2).reverse();
  const writesOf = ({ held }) =>
    routes
      .filter(({ method, needs }) => method !== 'GET' && needs.some((name) => held.includes(name)))
      .map(({ path }) => path);
  expect(
    writesOf(viewer).filter((path) => !/console\/(sessions|links|sign-out)$|context/.test(path)),
  ).toEqual([]);
  expect(
    writesOf(member).filter((path) => /users|agents|skill|task-types|claim|artifact/.test(path)),
  ).toEqual([]);
  for (const { method, path, needs } of routes) {
    const send = (headers = {}) => fetch(server.url + path, { method, headers });
    expect((await send()).status, `${method} ${path}`).toBe(401);
    for (const { key, held } of roles) {
      const allowed = needs.length === 0 || needs.some((permission) => held.includes(permission));
      const { status } = await send({ authorization: `Bearer ${key}` });
      expect(status, `${method} ${path}`).toBeLessThan(500);
      expect(status !== 403, `${method} ${path}`).toBe(allowed);
    }
  }
});

it('refuses a request with no key before its body arrives', async () => {
  const { server } = await start();
  const headers = { 'content-type': 'application/json', 'content-length': 1000 };
  const unsent = request(`${server.url}/api/v1/tasks`, { method: 'POST', headers });
  const status = new Promise((resolve) => unsent.on('response', ({ statusCode }) => resolve(statusCode)));
  unsent.on('error', () => undefined).flushHeaders();
  expect(await status).toBe(401);
  unsent.destroy();
});

it('refuses fields that a route does not declare, whatever their names', async () => {
  const { operator, task } = await start();
  const { id } = await task();
  const errorsOf = async (...call: Parameters<typeof operator.send>) =>
    (await operator.send(...call)).body.error.details.errors;
  expect(await errorsOf('GET', `/tasks/${id}?a=1`)).toEqual([{ loc: 'query.a', message: 'unknown field' }]);
  expect(await errorsOf('POST', `/sessions/${id}:close`, { a: 1 })).toEqual([
    { loc: 'body.a', message: 'unknown field' },
  ]);
  expect(await errorsOf('POST', '/tasks', '{"title":"t","__proto__":{},"constructor":1}')).toHaveLength(2);
  expect(
    await errorsOf('POST', '/tasks', { title: 't', acceptance: [{ key: 'k', description: '' }] }),
  ).toEqual([{ loc: 'body.acceptance.0.kind', message: 'is required' }]);
});

it('limits wrong keys from one address, logs them, and never refuses a valid one', async () => {
  const { server, operator, advance } = await start();
  const stranger = callerOf(server.url, 'cp_not_a_key_that_was_issued');
  const outcomes: string[] = [];
  for (let tried = 0; tried < 32; tried++) outcomes.push((await stranger.send('GET', '/tasks')).outcome);
  expect(outcomes).toEqual([
    ...Array(30).fill('401 invalid_credentials'),
    ...Array(2).fill('429 too_many_wrong_keys'),
  ]);
  expect(Number((await stranger.send('GET', '/tasks')).headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await operator.send('GET', '/tasks')).status).toBe(200);
  expect(server.logged.filter((line) => line.includes('A key was refused'))).toHaveLength(30);
  expect(server.logged.join()).not.toContain('cp_not_a_key');
  await advance(61);
  expect((await stranger.send('GET', '/tasks')).status).toBe(401);
});
