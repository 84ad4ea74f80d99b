import { randomUUID } from 'node:crypto';
import { request } from 'node:http';
import { expect, it } from 'vitest';
import { ConsoleModule } from '../../src/modules/server/console/console.module.js';
import { startHarness } from './suite/harness.js';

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
