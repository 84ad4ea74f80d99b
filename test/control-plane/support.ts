import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { createClient } from '../../src/modules/control-plane/create-client.js';
import { testCore } from '../support/core.js';
import { scratch } from '../support/scratch.js';

export const API_KEY = 'cp_0a1b2c3d_not-a-real-key';
export const PAT = ['iam_pat', '0123456789ab', 'not-a-real-token'].join('_');

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: any;
}

/** A status with a body, or a function that does something worse to the connection. */
export type Answer = [status: number, body?: unknown] | ((response: ServerResponse) => void);

export const refusal = (status: number, code: string, details = {}): Answer => [
  status,
  { error: { code, message: `Refused: ${code}`, details, requestId: 'req_1' } },
];

export const hangUp: Answer = (response) => void response.destroy();

/** Gives the queued answers in turn, and after them what `otherwise` says. */
export async function scriptedServer(otherwise: (request: Received) => Answer = () => [200, {}]) {
  const received: Received[] = [];
  const queue: Answer[] = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const body = request.headers['content-type'] === 'application/json' ? JSON.parse(raw) : raw;
    const seen = { method: request.method!, url: request.url!, headers: request.headers, body };
    received.push(seen);
    const answer = queue.shift() ?? otherwise(seen);
    if (typeof answer === 'function') return answer(response);
    response.writeHead(answer[0]).end(typeof answer[1] === 'string' ? answer[1] : JSON.stringify(answer[1]));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, received, queue, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

export function testClient(variables: Record<string, string | undefined>, folder = scratch()) {
  const core = testCore(folder, variables);
  const client = createClient(core);
  onTestFinished(() => client.close());
  return { ...core, client, folder };
}

export async function withKey(variables = {}, otherwise?: (request: Received) => Answer) {
  const plane = await scriptedServer(otherwise);
  return {
    plane,
    ...testClient({ CONTROL_PLANE_SERVER: plane.url, CONTROL_PLANE_API_KEY: API_KEY, ...variables }),
  };
}

/** A Control Plane, an IAM that numbers its tokens, and the variables that name both. */
export async function iamServers() {
  let issued = 0;
  const iam = await scriptedServer(({ body }) => [
    201,
    { accessToken: `access-${body.audience}-${++issued}`, tokenType: 'Bearer', expiresIn: 300 },
  ]);
  const plane = await scriptedServer();
  const variables = {
    CONTROL_PLANE_SERVER: plane.url,
    CONTROL_PLANE_IAM_URL: `${iam.url}/iam/`,
    CONTROL_PLANE_IAM_TENANT: 'acme',
  };
  return { iam, plane, variables, bearers: () => plane.received.map(({ headers }) => headers.authorization) };
}

export async function withIam(extra = {}) {
  const servers = await iamServers();
  return {
    ...servers,
    ...testClient({
      ...servers.variables,
      IAM_PLATFORM_ACCESS_TOKEN: PAT,
      IAM_CREDENTIAL_MODE: 'environment',
      ...extra,
    }),
  };
}
