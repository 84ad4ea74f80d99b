import { Client } from 'undici';
import { expect, it } from 'vitest';
import { startServer } from '../support/server.js';

const CLIENTS = 40;

it('lets newcomers in while other clients keep it busy', async () => {
  const { url, keys } = await startServer();
  const headers = { authorization: `Bearer ${keys.runner}` };
  const ask = async (client: Client) =>
    (await client.request({ method: 'GET', path: '/api/v1/tasks', headers })).body.dump();
  const [regulars, newcomers] = [0, 1].map(() => Array.from({ length: CLIENTS }, () => new Client(url)));
  await Promise.all(regulars.map(ask));

  let [busy, served] = [true, 0];
  const load = regulars.map(async (client) => {
    for (; busy; served++) await ask(client);
  });
  await Promise.all(newcomers.map(ask));
  const ahead = served;
  busy = false;
  await Promise.all(load);
  await Promise.all([...regulars, ...newcomers].map((client) => client.close()));

  expect(ahead).toBeLessThan(CLIENTS * 7);
});
