import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { SignIn } from '../../../src/modules/server/console/sign-in.js';
import { startConsole } from './console-server.js';

const DAY = 24 * 3600;

async function start(options = {}) {
  const server = await startConsole([], options);
  const call = async (method, path, headers) => {
    const response = await fetch(`${server.url}/api/${path}`, { method, headers });
    return { status: response.status, ...((await response.json()) as any) };
  };
  const post = (path, headers) => call('POST', `ext/console/${path}`, headers);
  const ticket = async () => (await server.app.get(SignIn).signInLink(server.url)).split('/').at(-1);
  const trade = (token) => post('sessions', { 'x-console-ticket': token });
  const statusWith = async (headers) => (await call('GET', 'v1/tasks', headers)).status;
  const statusOf = (session) => statusWith({ 'x-console-session': session });
  return { ...server, call, post, ticket, trade, statusWith, statusOf };
}

it('puts the ticket and the page in the fragment of the link', async () => {
  const { app } = await start();
  expect(await app.get(SignIn).signInLink('https://agents.example/cpa/', '/tasks/T-1')).toMatch(
    /^https:\/\/agents\.example\/cpa\/#\/sign-in\/[\w-]{32}\/tasks\/T-1$/,
  );
});

it('trades a ticket once, even when several browsers ask together', async () => {
  const { ticket, trade, statusOf } = await start();
  const token = await ticket();
  const answers = await Promise.all([1, 2, 3, 4].map(() => trade(token)));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 401, 401, 401]);
  expect(await statusOf(answers.find(({ session }) => session).session)).toBe(200);
});

it('takes neither a ticket nor a session for anything else', async () => {
  const { ticket, trade, statusWith, statusOf, post, keys } = await start();
  const [token, { session }] = [await ticket(), await trade(await ticket())];
  expect(await statusWith({ 'x-console-ticket': token })).toBe(401);
  expect((await post('links', { 'x-console-ticket': token })).status).toBe(401);
  expect((await trade(session)).status).toBe(401);
  for (const other of [token, keys.operator, '']) expect(await statusOf(other)).toBe(401);
  for (const key of [token, session]) expect(await statusWith({ authorization: `Bearer ${key}` })).toBe(401);
});

it("opens a session for the operator's key, and nothing for a runner's", async () => {
  const { post, call, keys, statusOf } = await start();
  const { session } = await post('sessions', { authorization: `bearer  ${keys.operator}` });
  expect(await statusOf(session)).toBe(200);
  const runner = { authorization: `Bearer ${keys.runner}` };
  for (const path of ['sessions', 'links']) expect((await post(path, runner)).status).toBe(403);
  for (const path of [
    'overview',
    'tasks',
    'tasks/T',
    'choices',
    'runs/r',
    'runs/r/actions',
    'diffs/a',
    'runners',
    'days',
  ]) {
    expect((await call('GET', `ext/console/${path}`, runner)).status, path).toBe(403);
    expect((await call('GET', `ext/console/${path}`, {})).status, path).toBe(401);
  }
});

it('ends a ticket after a day and a session after 30, and then forgets them', async () => {
  const { ticket, trade, statusOf, advance, database } = await start();
  const [late, { session }] = [await ticket(), await trade(await ticket())];
  await advance(DAY + 1);
  expect((await trade(late)).error.message).toContain('older than 24 hours');
  expect(await statusOf(session)).toBe(200);
  await advance(29 * DAY);
  expect(await statusOf(session)).toBe(401);

  await trade(await ticket());
  const stored = await database.view().apiKeys.all({});
  expect(stored.filter(({ id }) => id.includes(':'))).toHaveLength(1);
});

it('signs in another browser, and signs out only the one that asks', async () => {
  const { ticket, trade, post, statusOf } = await start();
  const { session } = await trade(await ticket());
  const other = await trade((await post('links', { 'x-console-session': session })).ticket);
  await post('sign-out', { 'x-console-session': session });
  expect([await statusOf(session), await statusOf(other.session)]).toEqual([401, 200]);
});

it('keeps a session over a restart, as a hash, until the operator key is replaced', async () => {
  const first = await start();
  const { session } = await first.trade(await first.ticket());
  await first.close();
  const stored = join(first.folder, 'data/server');
  for (const file of readdirSync(stored))
    expect(readFileSync(join(stored, file), 'latin1')).not.toContain(session);

  const second = await start({ folder: first.folder });
  expect(await second.statusOf(session)).toBe(200);
  await second.close();
  rmSync(join(stored, 'operator.key'));
  expect(await (await start({ folder: first.folder })).statusOf(session)).toBe(401);
});
