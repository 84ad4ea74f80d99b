import { request } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { startHarness } from '../suite/harness.js';

it('keeps large bodies waiting while too many arrive, serves small ones, and forgets senders that hang up', async () => {
  let seen = 0;
  const prepare = (app) =>
    app
      .getHttpAdapter()
      .getInstance()
      .addHook('onRequest', async () => void seen++);
  const { server, task } = await startHarness(async () => ({}), { prepare });
  const headers = {
    authorization: `Bearer ${server.keys.runner}`,
    'content-type': 'application/json',
    'content-length': 500_000,
  };
  const stalled = Array.from({ length: 70 }, () => {
    const call = request(`${server.url}/api/v1/tasks`, { method: 'POST', headers, agent: false });
    call.on('error', () => undefined).write('{"title":');
    onTestFinished(() => void call.destroy());
    return call;
  });
  await expect.poll(() => seen).toBe(70);

  let answered = false;
  const large = task({ description: 'x'.repeat(20_000) }).finally(() => (answered = true));
  await expect.poll(() => seen).toBe(71);
  expect((await task()).publicId).toBe('TASK-000001');
  expect(answered).toBe(false);
  for (const call of stalled) call.destroy();
  expect((await large).publicId).toBe('TASK-000002');
});
