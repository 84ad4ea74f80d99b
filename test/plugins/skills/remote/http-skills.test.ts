import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, it } from 'vitest';
import { skillService } from '../../../skills/service.js';
import { skillDaemon } from '../../../skills/support.js';

const { seen, handle } = skillService();
const server = createServer(handle).listen(0, '127.0.0.1');
await once(server, 'listening');
afterAll(() => void server.close().closeAllConnections());

const { port } = server.address() as AddressInfo;
const origin = `http://127.0.0.1:${port}`;
/** The same server, by a name that is not listed as private. */
const unlisted = `http://localhost:${port}`;
const mcpServer = fileURLToPath(new URL('../../../skills/fixtures/mcp-server.mjs', import.meta.url));

const daemon = skillDaemon({
  CONTROL_PLANE_SKILLS_PROTOCOLS: 'http,mcp',
  CONTROL_PLANE_SKILLS_HTTP_ALLOWED_ORIGINS: `${origin}/,${unlisted}`,
  CONTROL_PLANE_SKILLS_MCP_ALLOWED_ORIGINS: `${origin},${unlisted}`,
  CONTROL_PLANE_SKILLS_PRIVATE_HOSTS: '127.0.0.1',
  CONTROL_PLANE_SKILLS_ALLOWED_AUDIENCES: 'billing',
  CONTROL_PLANE_SKILLS_MCP_SERVERS: JSON.stringify({
    fixture: { command: process.execPath, args: [mcpServer, '--stdio'] },
    dead: { command: 'sh', args: ['-c', 'echo no licence >&2; exit 4'] },
  }),
});

describe('an http skill', () => {
  const http = { protocol: 'http', endpoint: `${origin}/http` };

  it('gets the invocation, and gives output and cost', async () => {
    const inputs = { headers: { 'x-skill-cost': '{"cents": 3}' } };
    const { id, output, cost } = await daemon.call(http, inputs);
    expect(output.received).toEqual({ invocationId: id, idempotencyKey: null, settings: null, inputs });
    expect([cost, seen.at(-1)?.headers.authorization]).toEqual([{ cents: 3 }, undefined]);
  });

  it.each([
    [
      { status: 503, text: 'busy' },
      { code: 'http_503', retryable: true, details: { body: 'busy', bodyTruncated: false } },
    ],
    [
      { status: 404, text: 'no ', times: 999 },
      { code: 'http_404', retryable: false, details: { status: 404, bodyTruncated: true } },
    ],
    [
      { status: 409, text: '{"error": {"code": "no_stock", "retryable": true}}' },
      { code: 'no_stock', retryable: true },
    ],
    [
      { status: 307, headers: { location: '/mcp' } },
      { code: 'unexpected_status', retryable: false },
    ],
    [{ status: 204 }, { code: 'output_contract_violation' }],
    [{ text: '<html>' }, { code: 'output_contract_violation' }],
    [
      { text: ' ', times: 5 << 20 },
      { code: 'output_contract_violation', message: expect.stringContaining('4 MiB') },
    ],
    [{ fault: 'reset' }, { code: 'transport_error', retryable: true }],
  ])('fails on the answer %j', async (inputs, error) => {
    const before = seen.length;
    expect((await daemon.call(http, inputs)).error).toMatchObject(error);
    expect(seen.length).toBe(before + 1);
  });

  it('is hung up on at its time limit', async () => {
    expect((await daemon.call(http, { fault: 'stall' }, { timeoutSeconds: 1 })).error.code).toBe('timeout');
    await expect.poll(() => seen.at(-1)?.socket.destroyed).toBe(true);
  });

  it('is not called at a private address that is not listed, nor with a token in the clear', async () => {
    const before = seen.length;
    const failures = [
      await daemon.call({ ...http, endpoint: `${unlisted}/http` }),
      await daemon.call({ protocol: 'mcp', endpoint: `${unlisted}/mcp`, entrypoint: 'plain' }),
      await daemon.call({ ...http, auth: { audience: 'billing' } }),
    ];
    const codes = failures.map(({ error }) => error.code);
    expect(codes).toEqual(['endpoint_address_forbidden', 'endpoint_address_forbidden', 'insecure_endpoint']);
    expect(seen.length).toBe(before);
  });

  it('is not taken for another origin or audience', async () => {
    const left = [
      await daemon.invoke({ ...http, endpoint: `https://127.0.0.1:${port}/http` }),
      await daemon.invoke({ ...http, auth: { audience: 'payroll' } }),
    ];
    await daemon.call(http);
    for (const { id } of left) expect((await daemon.api(`/v1/skill-invocations/${id}`)).attempt).toBe(0);
  });
});

describe('an mcp skill', () => {
  const call = (endpoint: string, entrypoint: string, inputs = {}, contract = {}) =>
    daemon.call({ protocol: 'mcp', endpoint, entrypoint }, inputs, contract);

  describe.each([
    ['HTTP', `${origin}/mcp`],
    ['stdio', 'stdio:fixture'],
  ])('over %s', (_name, endpoint) => {
    it('gives structured content and cost', async () => {
      const { id, output, cost } = await call(endpoint, 'double', { n: 21 });
      expect([output, cost]).toEqual([{ n: 42, invocationId: id }, { cents: 1 }]);
    });

    it('is cut off when its answer is too large', async () => {
      expect((await call(endpoint, 'huge')).error.message).toContain('4 MiB');
    });

    it('is stopped at its time limit', async () => {
      expect((await call(endpoint, 'hang', {}, { timeoutSeconds: 1 })).error.code).toBe('timeout');
    });
  });

  it.each([
    ['plain', { output: { plain: true } }],
    ['prose', { error: { code: 'output_contract_violation' } }],
    ['broken', { error: { code: 'tool_error', message: 'It broke.', retryable: false } }],
    ['named', { error: { code: 'no_stock', retryable: true } }],
  ])('reads the answer of the tool %s', async (tool, expected) => {
    expect(await call(`${origin}/mcp`, tool)).toMatchObject(expected);
  });

  it('reports a server that is down, or that dies', async () => {
    expect((await call(`${origin}/down`, 'plain')).error).toMatchObject({
      code: 'http_503',
      retryable: true,
    });
    const crash = { code: 'skill_crashed', message: expect.stringContaining('no licence') };
    expect((await call('stdio:dead', 'plain')).error).toMatchObject(crash);
  });
});
