import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { Gateway } from '../../src/modules/gateway/gateway.js';
import { ProviderRoutes } from '../../src/modules/gateway/provider-routes.js';
import { Upstream } from '../../src/modules/gateway/upstream.js';
import { scratch } from '../support/scratch.js';

const [STAND_IN, KEY] = ['stand-in-1234', 'the-real-key'];

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

async function gatewayTo(address: string, environment = {}, headers = {}) {
  const url = new URL(address);
  const meter = {
    objection: '',
    asked: [] as unknown[],
    usages: [] as unknown[],
    admit: async (model?: string) => (
      meter.asked.push(model),
      meter.objection || ((usage: object) => void meter.usages.push(usage))
    ),
  };
  const route = new ProviderRoutes(environment).to(url);
  const gateway = await Gateway.open(new Upstream(url, route, new Map([[STAND_IN, KEY]]), headers), meter);
  onTestFinished(() => gateway.close());
  const post = (path = '/messages', sent: object = { 'x-api-key': STAND_IN }, body = '{"model":"m"}') =>
    fetch(gateway.url + path, { method: 'POST', headers: { ...sent }, body, redirect: 'manual' });
  return { gateway, meter, post };
}

async function setUp(answer: RequestListener = (_, response) => response.end('{}'), headers = {}) {
  const seen: any[] = [];
  const server = createServer(async (asked, response) => {
    seen.push({ url: asked.url, headers: asked.headers, body: await text(asked) });
    answer(asked, response);
  });
  return { server, seen, ...(await gatewayTo(`http://127.0.0.1:${await listen(server)}/v1`, {}, headers)) };
}

test('the provider gets the request as it was, with the real key in the header of the stand-in alone', async () => {
  const { post, seen, meter } = await setUp(undefined, { 'x-team': 'blue' });
  const body = JSON.stringify({ messages: [{ model: 'inner', text: `${STAND_IN} я` }], model: 'outer' });
  await post(
    '/messages?beta=true',
    { authorization: `Bearer ${STAND_IN}`, 'anthropic-beta': STAND_IN },
    body,
  );

  const headers = { authorization: `Bearer ${KEY}`, 'anthropic-beta': STAND_IN, 'x-team': 'blue' };
  expect(seen).toMatchObject([{ url: '/v1/messages?beta=true', body, headers }]);
  expect(meter.asked).toEqual(['outer']);
});

test('each piece of an answer arrives unchanged before the next is sent, and its usage is read', async () => {
  const pieces = [
    'event: message_start\r\ndata: {"message":{"usage":{"input_tokens":7,"output_tokens":1}}}\r\n\r\n',
    ': ping\n\ndata: {"usage":{"input_tokens":null,',
    '"output_tokens":30}}\n\n',
  ];
  let next = () => {};
  const { post, meter } = await setUp(async (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream', 'request-id': 'r1' }).flushHeaders();
    for (const piece of pieces)
      await new Promise<void>((go) => (next = go)).then(() => response.write(piece));
  });
  const answer = await post();
  const reader = answer.body!.pipeThrough(new TextDecoderStream()).getReader();
  for (const piece of pieces) {
    next();
    expect((await reader.read()).value).toBe(piece);
  }
  expect(answer.headers.get('request-id')).toBe('r1');
  expect(meter.usages.at(-1)).toEqual({ input_tokens: 7, output_tokens: 30 });
});

test('nothing is sent without the stand-in, past the budget, or to any other place', async () => {
  const other = await setUp();
  const { gateway, post, seen, meter } = await setUp();
  const statusFor = async (path: string, method = 'GET') => {
    const sent = request({
      host: '127.0.0.1',
      port: gateway.port,
      path,
      method,
      headers: { 'x-api-key': STAND_IN },
    });
    return (await once(sent.end(), 'response'))[0].resume().statusCode;
  };
  const elsewhere = other.gateway.upstream.url;

  expect((await post('/messages', {})).status).toBe(401);
  expect((await post('/messages', { 'x-api-key': KEY })).status).toBe(401);
  for (const path of [elsewhere.href, `//${elsewhere.host}/v1`, '/v1/../admin', '/v1/%2e%2e/admin', '/v11'])
    expect(await statusFor(path), path).toBe(403);
  expect(await statusFor('/v1/messages', 'TRACE')).toBe(403);
  meter.objection = 'The budget is spent.';
  expect(await (await post()).json()).toMatchObject({ error: { message: meter.objection } });
  expect([...seen, ...other.seen]).toEqual([]);
});

test('a redirect is not followed, and an error keeps its words and headers but not the key', async () => {
  const { post, seen } = await setUp((asked, response) => {
    if (asked.url === '/v1/moved') response.writeHead(307, { location: '/v1/messages' }).end();
    else response.writeHead(429, { 'retry-after': '9' }).end(`Too much for ${KEY}, я`);
  });
  expect((await post('/moved')).status).toBe(307);
  expect(seen).toHaveLength(1);
  const refused = await post();
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '9']);
  expect(await refused.text()).toBe(`Too much for ${STAND_IN}, я`);
});

test('closing ends the answers in flight at both ends, and a provider that is down is named', async () => {
  let left: Promise<unknown> | undefined;
  const { gateway, post, server } = await setUp((_, response) => {
    left = once(response, 'close');
    response.write('data: 1\n\n');
  });
  const answer = await post();
  gateway.close();
  await expect(answer.text()).rejects.toThrow();
  await left;
  await expect(post()).rejects.toThrow();

  const down = await gatewayTo(gateway.upstream.url.href);
  server.close().closeAllConnections();
  const failed = await down.post();
  expect([failed.status, await failed.text()]).toEqual([502, expect.stringContaining('ECONNREFUSED')]);
});

test("it goes through the operator's proxy, and trusts the operator's authority and no other", async () => {
  const [key, cert] = ['key', 'crt'].map((name) => join(scratch(), name));
  const ask = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=model';
  const names = ['-addext', 'subjectAltName=DNS:model.invalid', '-keyout', key, '-out', cert];
  execFileSync('openssl', [...ask.split(' '), ...names], { stdio: 'pipe' });
  const port = await listen(
    createSecureServer({ key: readFileSync(key), cert: readFileSync(cert) }, (asked, response) =>
      response.end(`${asked.headers.host} ${asked.headers['x-api-key'] === KEY}`),
    ),
  );
  const tunnels: unknown[] = [];
  const proxy = createServer().on('connect', (asked, socket) => {
    tunnels.push(asked.url);
    const onward = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => onward.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(onward).pipe(socket);
  });
  const HTTPS_PROXY = `http://127.0.0.1:${await listen(proxy)}`;

  const trusting = await gatewayTo('https://model.invalid', { HTTPS_PROXY, NODE_EXTRA_CA_CERTS: cert });
  expect(await (await trusting.post()).text()).toBe('model.invalid true');
  expect(tunnels).toEqual(['model.invalid:443']);
  const wary = await gatewayTo('https://model.invalid', { HTTPS_PROXY });
  expect(await (await wary.post()).text()).toMatch(/self.signed certificate/);
});

test('each request on a WebSocket is admitted and metered', async () => {
  const { server, gateway, meter } = await setUp();
  const keys: unknown[] = [];
  const completed = '{"type":"response.completed","response":{"usage":{"input_tokens":5}}}';
  new WebSocketServer({ server }).on('connection', (socket, asked) =>
    socket.on('message', () => (keys.push(asked.headers.authorization), socket.send(completed))),
  );
  const open = (key: string) =>
    new WebSocket(`${gateway.url}/responses`, { headers: { authorization: `Bearer ${key}` } });
  await expect(once(open('another'), 'open')).rejects.toThrow('401');

  const socket = open(STAND_IN);
  await once(socket, 'open');
  socket.send('{"type":"response.create","model":"m"}');
  expect(String((await once(socket, 'message'))[0])).toBe(completed);
  expect(meter).toMatchObject({ asked: ['m'], usages: [{ input_tokens: 5 }] });
  meter.objection = 'The budget is spent.';
  socket.send('{"type":"response.create","model":"m"}');
  await once(socket, 'close');
  expect(keys).toEqual([`Bearer ${KEY}`]);
});
