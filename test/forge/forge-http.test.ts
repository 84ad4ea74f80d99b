import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { ForgeHttp } from '../../src/modules/forge/forge-http.js';
import { ForgeTransport } from '../../src/modules/forge/forge-transport.js';

const JSON_TYPE = { 'content-type': 'application/json' };

async function serve(answer: RequestListener) {
  const seen: IncomingMessage[] = [];
  const server = createServer((request, response) => (seen.push(request), answer(request, response))).listen(
    0,
    '127.0.0.1',
  );
  await once(server, 'listening');
  const transport = new ForgeTransport({});
  onTestFinished(() => (transport.close(), void server.close().closeAllConnections()));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    seen,
    api: new ForgeHttp(
      `${url}/api`,
      { token: async () => 'the-token', appUser: async () => null },
      transport,
    ),
  };
}

test('a repeated read is conditional, and an unchanged answer comes from the cache', async () => {
  const { api, seen } = await serve(({ headers }, response) =>
    headers['if-none-match'] === '"1"'
      ? response.writeHead(304).end()
      : response.writeHead(200, { ...JSON_TYPE, etag: '"1"' }).end('[1]'),
  );
  expect([(await api.request('GET', '/a')).body, (await api.request('GET', '/a')).body]).toEqual([[1], [1]]);
  expect(seen.map(({ headers }) => headers['if-none-match'])).toEqual([undefined, '"1"']);
});

test.each([
  [429, { 'retry-after': '120' }, 120],
  [403, { 'retry-after': '120' }, 120],
  [
    403,
    { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.round(Date.now() / 1000) + 1800) },
    1500,
  ],
  [429, {}, 60],
])('after a %i with %o nothing is sent until the limit ends', async (status, headers, atLeastSeconds) => {
  const { api, seen } = await serve((_, response) => response.writeHead(status, headers).end());
  const asked = Date.now();
  const failure = await api.request('POST', '/a', { accepts: [403] }).catch((error) => error);
  expect(failure.kind).toBe('unavailable');
  expect(failure.retryAt.getTime()).toBeGreaterThanOrEqual(asked + atLeastSeconds * 1000);
  await expect(api.request('GET', '/b')).rejects.toMatchObject({ retryAt: failure.retryAt });
  expect(seen).toHaveLength(1);
});

test.each([
  [401, '{"message":"Bad credentials"}', 'credentials', 'Bad credentials'],
  [403, '{"error":"insufficient_scope"}', 'forbidden', 'insufficient_scope'],
  [422, '{"message":"Failed","errors":[{"message":"It exists"}]}', 'refused', 'Failed It exists'],
  [400, '{"message":{"title":["is too long"]}}', 'refused', 'is too long'],
  [502, '', 'unavailable', 'HTTP 502'],
])("a %i is told in the forge's words", async (status, body, kind, words) => {
  const { api } = await serve((_, response) => response.writeHead(status, JSON_TYPE).end(body));
  await expect(api.request('GET', '/a')).rejects.toMatchObject({
    kind,
    message: expect.stringContaining(words),
  });
});

test('a write whose answer is lost is not repeated', async () => {
  const { api, seen } = await serve((request) => request.socket.destroy());
  await expect(api.request('POST', '/a', { body: {} })).rejects.toMatchObject({ kind: 'unavailable' });
  expect(seen).toHaveLength(1);
});

test('neither a link nor a redirect takes the token to another origin', async () => {
  const other = await serve((_, response) => response.end(`${'x'.repeat(40 << 20)}the end`));
  const { api } = await serve(({ url }, response) => {
    if (url === '/api/log') return response.writeHead(302, { location: `${other.url}/log` }).end();
    const link = url === '/api/list' ? { link: `<${other.url}/elsewhere?page=2>; rel="next"` } : {};
    response.writeHead(200, { ...JSON_TYPE, ...link }).end(JSON.stringify(url));
  });
  const pages = [];
  for await (const page of api.pages('/list')) pages.push(page);
  expect(pages).toEqual(['/api/list', '/api/list?page=2']);
  await expect(api.request('GET', '/log')).rejects.toMatchObject({ kind: 'refused' });
  const tail = await api.tail('/log');
  expect([tail.endsWith('the end'), tail.length < 1 << 20]).toEqual([true, true]);
  expect(other.seen.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});
