import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { reactionTo } from '../../src/modules/control-plane/errors.js';
import { proxyFor } from '../../src/modules/config/proxy.js';
import { collect } from '../../src/modules/control-plane/paging.js';
import { scratch } from '../support/scratch.js';
import {
  type Answer,
  API_KEY,
  hangUp,
  type Received,
  refusal,
  scriptedServer,
  testClient,
  withKey,
} from './support.js';

const keysOf = (received: Received[]) => received.map(({ headers }) => headers['idempotency-key']);
const halfAnswer: Answer = (response) =>
  void response.writeHead(200, { 'content-length': 100 }).write('{"id":', () => response.destroy());

describe('retries', () => {
  it.each<[string, Answer]>([
    ['a dropped connection', hangUp],
    ['half an answer', halfAnswer],
    ['502', [502, '<html>Bad gateway</html>']],
    ['503 with an envelope', refusal(503, 'unavailable')],
    ['504', [504]],
    ['500 with no envelope', [500, 'Internal Server Error']],
    ['429', refusal(429, 'rate_limited')],
    ['a duplicate in flight', refusal(409, 'idempotency_in_flight')],
  ])('resends a write under the same key after %s', async (_name, failure) => {
    const { client, plane } = await withKey();
    plane.queue.push(failure, [201, { id: 'A' }]);
    expect(await client.artifacts.create({ type: 'report', name: 'r' })).toEqual({ id: 'A' });
    await client.artifacts.create({ type: 'report', name: 'r' });
    const [first, second, third] = keysOf(plane.received);
    expect([first, second]).toEqual([expect.stringMatching(/^[\w-]{36}$/), first]);
    expect(third).not.toBe(first);
  });

  it.each([
    [500, 'internal_error'],
    [503, 'content_store_unavailable'],
    [409, 'idempotency_key_reused'],
  ])('does not resend after %i %s', async (status, code) => {
    const { client, plane } = await withKey();
    plane.queue.push(refusal(status, code));
    await expect(client.runs.succeed('R')).rejects.toMatchObject({ status, code, requestId: 'req_1' });
    expect(plane.received).toHaveLength(1);
  });

  it('sends a heartbeat once, with no key', async () => {
    const { client, plane } = await withKey();
    plane.queue.push([503]);
    await expect(client.claims.heartbeat('C')).rejects.toMatchObject({ transient: true });
    expect(keysOf(plane.received)).toEqual([undefined]);
  });

  it('gives up at the end of the window, and shows the outage until it is over', async () => {
    let answer: Answer = [503];
    const { client } = await withKey({ CONTROL_PLANE_AGENT_RETRY_WINDOW: '1' }, () => answer);
    await expect(client.tasks.list()).rejects.toMatchObject({ status: 503 });
    expect(client.reachability()).toMatchObject({ reachable: false, cause: expect.stringContaining('503') });
    answer = refusal(409, 'task_already_claimed');
    await expect(client.claims.claim('T', { sessionId: 'S' })).rejects.toThrow();
    expect(client.reachability()).toMatchObject({ reachable: true, cause: null });
  });

  it.each<[string, Answer]>([
    ['an answer', () => undefined],
    ['the next try', [503]],
  ])('stops waiting for %s when it is told to', async (_name, answer) => {
    const { client, plane } = await withKey({}, () => answer);
    const stop = new AbortController();
    const call = client.tasks.list({}, { signal: stop.signal }).catch((error) => error);
    await expect.poll(() => plane.received.length).toBeGreaterThan(0);
    stop.abort(new Error('Stop'));
    expect(await call).toBe(stop.signal.reason);
  });
});

describe('errors', () => {
  it.each<[number, string, string, object?]>([
    [403, 'not_eligible', 'next_candidate'],
    [403, 'permission_denied', 'next_candidate', { resource: 'task:1' }],
    [403, 'permission_denied', 'misconfigured', { resource: 'tenant:1' }],
    [403, 'scope_not_granted', 'misconfigured'],
    [403, 'claim_holder_mismatch', 'misconfigured'],
    [409, 'task_already_claimed', 'next_candidate'],
    [409, 'task_not_ready', 'next_candidate'],
    [409, 'input_missing', 'next_candidate'],
    [409, 'approval_required', 'next_candidate'],
    [409, 'verification_pending', 'next_candidate'],
    [422, 'task_not_claimable', 'next_candidate'],
    [409, 'session_expired', 'session_lost'],
    [409, 'session_not_active', 'session_lost'],
    [409, 'claim_expired', 'lease_lost'],
    [409, 'claim_not_active', 'lease_lost'],
    [409, 'stale_claim', 'ownership_lost'],
    [409, 'run_not_active', 'run_ended'],
    [503, 'unavailable', 'try_later'],
    [500, 'internal_error', 'other'],
  ])('%i %s means %s', async (status, code, reaction, details) => {
    const { client } = await withKey({}, () => refusal(status, code, details));
    expect(
      reactionTo(
        await client.claims.claim('T', { sessionId: 'S' }, { retry: false }).catch((error) => error),
      ),
    ).toBe(reaction);
  });

  it('names the fields that the server refused', async () => {
    const { client } = await withKey({}, () =>
      refusal(400, 'invalid_request', { errors: [{ loc: ['body', 'title'], message: 'too long' }] }),
    );
    await expect(client.tasks.create({ title: 'x' })).rejects.toThrow('(body.title: too long)');
  });

  it('names a field once', async () => {
    const error = {
      code: 'invalid_request',
      message: 'body.title: empty',
      details: { errors: [{ loc: 'body.title', message: 'empty' }] },
    };
    const { client } = await withKey({}, () => [400, { error }]);
    await expect(client.tasks.create({ title: '' })).rejects.toThrow(/^body.title: empty$/);
  });

  it('says when the address is that of some web page, and follows no redirect', async () => {
    const elsewhere = await scriptedServer();
    const { client, plane } = await withKey();
    plane.queue.push(
      [200, '<html>'],
      (response) => void response.writeHead(307, { location: elsewhere.url }).end(),
    );
    await expect(client.tasks.list()).rejects.toThrow('Check that its address is right');
    await expect(client.tasks.list()).rejects.toThrow('Redirects are not followed');
    expect(elsewhere.received).toEqual([]);
  });

  it('reads a 404 of /agents/me as no agent, and a 204 as no invocation', async () => {
    const { client, plane } = await withKey();
    plane.queue.push(refusal(404, 'not_found'), [204]);
    expect([await client.identity.agent(), await client.skills.claim({ protocols: ['local'] })]).toEqual([
      null,
      null,
    ]);
  });
});

describe('what is sent', () => {
  it('is redacted, then cut, and has nothing that a database cannot store', async () => {
    const { client, plane, folder } = await withKey();
    await client.runs.fail('R', {
      failureReason: `${API_KEY} ${'x '.repeat(2000)}`,
      output: { log: `in ${folder}/data/a \ud800` },
    });
    await client.tasks.create({ title: 'a\0b \\u0000' });
    const [failed, created] = plane.received.map(({ body }) => body);
    expect(failed.failureReason).toMatch(/^<redacted> x .* chars\]$/);
    expect(failed.failureReason.length).toBeLessThanOrEqual(2000);
    expect([failed.output.log, created.title]).toEqual(['in <path>/a \uFFFD', 'a\uFFFDb \\u0000']);
  });

  it('never holds a credential, or more than the server takes', async () => {
    const { client, plane } = await withKey();
    await expect(
      client.skills.complete('I', { fencingToken: 1, output: { key: API_KEY } }),
    ).rejects.toMatchObject({ code: 'unsafe_payload' });
    await expect(client.artifacts.upload(Buffer.from(API_KEY), 'text/plain')).rejects.toMatchObject({
      code: 'unsafe_payload',
    });
    await expect(client.tasks.create({ title: 'я'.repeat(600_000) })).rejects.toMatchObject({
      code: 'request_too_large',
    });
    expect(plane.received).toEqual([]);
  });

  it('keeps an id inside its segment, and a search inside its parameter', async () => {
    const { client, plane } = await withKey();
    await client.tasks.get('../runs?x=1:fail');
    await client.tasks.available({ typeKey: ['a&b', 'c'], cursor: undefined });
    await expect(client.tasks.get('..')).rejects.toMatchObject({ code: 'not_found' });
    expect(plane.received.map(({ url }) => url)).toEqual([
      '/api/v1/tasks/..%2Fruns%3Fx%3D1%3Afail',
      '/api/v1/work/available?typeKey=a%26b&typeKey=c',
    ]);
  });
});

describe('paging', () => {
  async function listing(...pages: object[]) {
    const { client, plane } = await withKey();
    plane.queue.push(...pages.map((page): Answer => [200, page]));
    return { plane, all: (limits?: object) => collect((cursor) => client.tasks.list({ cursor }), limits) };
  }

  it('reads past an empty page, to the null cursor', async () => {
    const { plane, all } = await listing(
      { items: [1], nextCursor: 'a+=' },
      { items: [], nextCursor: 'b' },
      { items: [2], nextCursor: null },
    );
    expect(await all()).toEqual([1, 2]);
    expect(plane.received.map(({ url }) => url.split('?')[1])).toEqual([
      undefined,
      'cursor=a%2B%3D',
      'cursor=b',
    ]);
  });

  it('ends a list whose cursor is never null, and one at its limit', async () => {
    expect(await (await listing({ items: [1], nextCursor: 'a', hasMore: false })).all()).toEqual([1]);
    expect(await (await listing({ items: [1, 2, 3], nextCursor: 'a' })).all({ maxItems: 2 })).toEqual([1, 2]);
  });

  it('refuses a list that runs in a circle', async () => {
    const { all } = await listing({ items: [], nextCursor: 'a' }, { items: [], nextCursor: 'a' });
    await expect(all()).rejects.toThrow('repeats a page');
  });
});

describe('downloads', () => {
  const sha256 = createHash('sha256').update('content').digest('hex');

  it('start again after a broken transfer, and leave only a whole file with the right hash', async () => {
    const [{ client, plane }, folder] = [await withKey({}, () => [200, 'content']), scratch()];
    plane.queue.push(halfAnswer);
    expect(await client.artifacts.download('A', join(folder, 'good'), { forTask: 'T', sha256 })).toEqual({
      sizeBytes: 7,
      sha256,
    });
    await expect(
      client.artifacts.download('A', join(folder, 'bad'), { sha256: '0'.repeat(64) }),
    ).rejects.toMatchObject({ code: 'content_mismatch' });
    await expect(client.artifacts.download('A', join(folder, 'big'), { maxBytes: 3 })).rejects.toMatchObject({
      code: 'content_too_large',
    });
    expect(readdirSync(folder)).toEqual(['good']);
    expect(readFileSync(join(folder, 'good'), 'utf8')).toBe('content');
  });
});

describe('proxies', () => {
  it('carry the calls', async () => {
    const proxy = await scriptedServer();
    await testClient({
      CONTROL_PLANE_SERVER: 'http://plane.invalid',
      CONTROL_PLANE_API_KEY: API_KEY,
      HTTP_PROXY: proxy.url,
    }).client.tasks.list();
    expect(proxy.received[0].url).toBe('http://plane.invalid/api/v1/tasks');
  });

  it.each([
    ['https://plane.corp.test', '', true],
    ['https://plane.corp.test', 'other.test, .CORP.test', false],
    ['https://notcorp.test', 'corp.test', true],
    ['https://plane.test:8443', 'plane.test:8443', false],
    ['https://10.1.2.3', '10.0.0.0/8', false],
    ['https://127.0.0.1:8787', '', false],
  ])('%s with NO_PROXY=%s uses one: %s', (url, NO_PROXY, proxied) => {
    expect(proxyFor(new URL(url), { https_proxy: 'proxy.test:3128', NO_PROXY })?.href).toBe(
      proxied ? 'http://proxy.test:3128/' : undefined,
    );
  });
});
