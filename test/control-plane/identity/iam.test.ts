import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { reactionTo } from '../../../src/modules/control-plane/errors.js';
import { problemsOf } from '../../support/problems.js';
import { writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import {
  API_KEY,
  iamServers,
  PAT,
  refusal,
  scriptedServer,
  testClient,
  withIam,
  withKey,
} from '../support.js';

const pass = (seconds: number) => vi.setSystemTime(Date.now() + seconds * 1000);
afterEach(() => void vi.useRealTimers());

describe('the exchange with IAM', () => {
  it('sends the platform token to IAM alone, once for calls made together', async () => {
    const { client, iam, plane, bearers } = await withIam({
      CONTROL_PLANE_IAM_SCOPES: 'control-plane:read, control-plane:write',
      CONTROL_PLANE_API_KEY: API_KEY,
    });
    await Promise.all([client.tasks.list(), client.tasks.list(), client.tasks.list()]);
    expect(
      iam.received.map(({ method, url, headers, body }) => [method, url, headers.authorization, body]),
    ).toEqual([
      [
        'POST',
        '/iam/api/v1/platform-access-tokens:exchange',
        undefined,
        { token: PAT, audience: 'control-plane', scopes: ['control-plane:read', 'control-plane:write'] },
      ],
    ]);
    expect(bearers()).toEqual(Array(3).fill('Bearer access-control-plane-1'));
    expect(JSON.stringify(plane.received)).not.toContain(PAT);
  });

  it('renews 30 seconds before the expiry', async () => {
    const { client, bearers } = await withIam();
    for (const seconds of [0, 269, 2]) {
      pass(seconds);
      await client.tasks.list();
    }
    expect(bearers()).toEqual([1, 1, 2].map((number) => `Bearer access-control-plane-${number}`));
  });

  it('uses the old token while IAM is down, until it expires', async () => {
    const { client, iam, bearers } = await withIam({ CONTROL_PLANE_AGENT_RETRY_WINDOW: '0' });
    await client.tasks.list();
    iam.queue.push([503, 'down'], [503, 'down']);
    pass(280);
    await client.tasks.list();
    pass(30);
    await expect(client.tasks.list()).rejects.toMatchObject({ transient: true, status: 503 });
    expect(bearers()).toEqual(Array(2).fill('Bearer access-control-plane-1'));
  });

  it('retries an outage of IAM', async () => {
    const { client, iam } = await withIam();
    iam.queue.push([502, 'Bad gateway']);
    await client.tasks.list();
    expect(iam.received).toHaveLength(2);
  });

  it('exchanges again on a 401 and resends once, under the same idempotency key', async () => {
    const { client, plane, bearers } = await withIam();
    plane.queue.push(refusal(401, 'invalid_credentials'));
    await client.runs.succeed('R');
    expect(bearers()).toEqual(['Bearer access-control-plane-1', 'Bearer access-control-plane-2']);
    expect(new Set(plane.received.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);

    plane.queue.push(refusal(401, 'invalid_credentials'), refusal(401, 'invalid_credentials'));
    expect(reactionTo(await client.runs.succeed('R').catch((error) => error))).toBe('misconfigured');
    expect(plane.received).toHaveLength(4);
  });

  it.each([
    [401, 'invalid_token', /wrong, expired or revoked/],
    [403, 'audience_not_allowed', /does not allow this audience/],
    [403, 'scope_not_allowed', /does not allow these scopes/],
  ])('explains %i %s, and does not retry it', async (status, detail, message) => {
    const { client, iam } = await withIam();
    iam.queue.push([status, { detail }]);
    await expect(client.tasks.list()).rejects.toMatchObject({
      code: `iam_${detail}`,
      message: expect.stringMatching(message),
    });
    expect(iam.received).toHaveLength(1);
    expect(client.reachability().reachable).toBe(false);
  });

  it('does not take a wrong IAM address for "this principal is no agent"', async () => {
    const { client, iam } = await withIam();
    iam.queue.push([404, { detail: 'Not Found' }]);
    await expect(client.identity.agent()).rejects.toMatchObject({ code: 'iam_http_404' });
  });

  it('does not repeat the token that a validation error quotes', async () => {
    const { client, iam } = await withIam();
    iam.queue.push([422, { detail: [{ loc: ['body', 'token'], input: PAT }] }]);
    expect((await client.tasks.list().catch((error) => error)).message).toBe(
      'IAM gave no token for control-plane (422 http_422).',
    );
  });

  it('keeps a token for each audience and set of scopes', async () => {
    const { client, iam } = await withIam();
    const tokens = [];
    for (const [audience, ...scopes] of [
      ['billing', 'a', 'b'],
      ['billing', 'b', 'a'],
      ['billing', 'a'],
      ['search'],
    ]) {
      tokens.push(await client.credentialFor(audience, scopes).token());
    }
    expect(tokens).toEqual(['access-billing-1', 'access-billing-1', 'access-billing-2', 'access-search-3']);
    expect(iam.received[0].body).toEqual({ token: PAT, audience: 'billing', scopes: ['a', 'b'] });
  });

  it('redacts every live token, and forgets the expired ones', async () => {
    const { client, secrets } = await withIam();
    for (const seconds of [0, 280, 280]) {
      pass(seconds);
      await client.tasks.list();
    }
    expect(secrets.values()).toEqual([PAT, 'access-control-plane-2', 'access-control-plane-3']);
  });
});

describe('the credentials file of IAM', () => {
  async function stored(tokens: Record<string, string>, respell = (json: string) => json) {
    const servers = await iamServers();
    const folder = scratch();
    const file = join(folder, 'home/.config/iam/credentials.json');
    const store = (current: Record<string, string>) => {
      const tenant = `${servers.iam.url}/iam|acme`;
      const entries = Object.entries(current).map(([principalId, token]) => [
        `${tenant}|${principalId}`,
        { token, principalId },
      ]);
      const records = {
        ...Object.fromEntries(entries),
        [`${tenant}-2|other`]: { token: 'other' },
        principals: { [tenant]: Object.keys(current) },
      };
      writeFiles('/', { [file]: respell(JSON.stringify(records, null, 2)) });
      chmodSync(file, 0o600);
    };
    store(tokens);
    const open = (extra = {}) => testClient({ ...servers.variables, ...extra }, folder).client;
    return { ...servers, file, store, open, sent: () => servers.iam.received.map(({ body }) => body.token) };
  }

  it('gives the only token, also with a BOM and CRLF, and a replaced one at the next exchange', async () => {
    const { open, store, sent } = await stored(
      { one: PAT },
      (json) => `\uFEFF${json.replaceAll('\n', '\r\n')}`,
    );
    const client = open();
    await client.tasks.list();
    store({ one: `${PAT}-rotated` });
    pass(290);
    await client.tasks.list();
    expect(sent()).toEqual([PAT, `${PAT}-rotated`]);
  });

  it('needs IAM_PRINCIPAL to choose between two', async () => {
    const { open, sent } = await stored({ one: PAT, two: `${PAT}-2` });
    expect(problemsOf(open)).toEqual([expect.stringMatching(/one, two \(iam_credential_ambiguous\)/)]);
    expect(problemsOf(() => open({ IAM_PRINCIPAL: 'three' }))).toEqual([
      expect.stringContaining('|acme|three"'),
    ]);
    await open({ IAM_PRINCIPAL: 'two' }).tasks.list();
    expect(sent()).toEqual([`${PAT}-2`]);
  });

  it("gives a token that is stored with no principal in its key, unless it is another's", async () => {
    const { open, sent } = await stored({ one: PAT }, (json) => json.replace('|acme|one', '|acme'));
    await open().tasks.list();
    await open({ IAM_PRINCIPAL: 'one' }).tasks.list();
    expect(sent()).toEqual([PAT, PAT]);
    expect(problemsOf(() => open({ IAM_PRINCIPAL: 'two' }))).toEqual([expect.stringContaining('|acme|two"')]);
  });

  it('is refused when others can read it', async () => {
    const { open, file } = await stored({ one: PAT });
    chmodSync(file, 0o640);
    expect(problemsOf(open)).toEqual([expect.stringContaining(`chmod 600 ${file}`)]);
  });

  it('is not quoted when it is broken', async () => {
    const { open, file } = await stored({ one: PAT }, (json) => json.replace(`"${PAT}"`, PAT));
    expect(problemsOf(open)).toEqual([expect.stringContaining(file)]);
    expect(problemsOf(open)[0]).not.toContain('iam_pat');
  });

  it('yields to the variable, which needs its mode and the tenant', async () => {
    const { open, sent } = await stored({ one: PAT });
    const IAM_PLATFORM_ACCESS_TOKEN = `${PAT}-variable`;
    expect(problemsOf(() => open({ IAM_PLATFORM_ACCESS_TOKEN }))).toEqual([
      expect.stringContaining('iam_environment_mode_required'),
    ]);
    expect(problemsOf(() => open({ CONTROL_PLANE_IAM_TENANT: undefined }))).toEqual([
      expect.stringContaining('iam_tenant_required'),
    ]);
    await open({ IAM_PLATFORM_ACCESS_TOKEN, IAM_CREDENTIAL_MODE: 'ci' }).tasks.list();
    expect(sent()).toEqual([IAM_PLATFORM_ACCESS_TOKEN]);
  });
});

describe('the legacy key', () => {
  it('is sent as it is, and a 401 is final', async () => {
    const { client, plane } = await withKey();
    plane.queue.push(refusal(401, 'invalid_credentials'));
    await expect(client.tasks.list()).rejects.toMatchObject({ code: 'invalid_credentials' });
    expect(plane.received.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${API_KEY}`]);
  });

  it("is read from the file, under its own server's address only", async () => {
    const [plane, folder] = [await scriptedServer(), scratch()];
    writeFiles(folder, {
      'home/.config/control-plane/credentials.json': JSON.stringify({ [plane.url]: { apiKey: API_KEY } }),
    });
    await testClient({ CONTROL_PLANE_SERVER: `${plane.url}/` }, folder).client.tasks.list();
    expect(plane.received).toMatchObject([
      { url: '/api/v1/tasks', headers: { authorization: `Bearer ${API_KEY}` } },
    ]);
    expect(problemsOf(() => testClient({ CONTROL_PLANE_SERVER: `${plane.url}/other` }, folder))).toEqual([
      expect.stringContaining('There is no credential'),
    ]);
  });

  it('gives no token for a skill', async () => {
    const { client } = await withKey();
    expect(() => client.credentialFor('billing')).toThrow(/needs IAM/);
  });
});
