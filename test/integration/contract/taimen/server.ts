import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { agentRoutes } from './agents.js';
import { assertAllowed } from './guards.js';
import {
  type Call,
  type Handlers,
  type Kind,
  nulls,
  Records,
  Refusal,
  refuseIf,
  type Row,
} from './records.js';
import { BODIES, bodyFaults, EXCHANGE, queryFaults } from './requests.js';
import { reviewRoutes } from './reviews.js';
import { controlRoutes, evidenceRoutes, runRoutes } from './runs.js';
import { skillRoutes } from './skills.js';
import { leaseRoutes, taskRoutes } from './tasks.js';

export const PLATFORM_TOKEN = ['iam_pat', '0123456789ab', 'not-a-real-token'].join('_');
export const OPERATOR_KEY = 'cp_0a1b2c3d_not-a-real-key';

const CREATES =
  /^PUT |^POST (\/(sessions|tasks|artifacts)|.*(\/comments|\/checkpoints|\/actions|:start-run|:invoke))$/;
const NEEDS_NO_KEY = /^GET |^PUT |:heartbeat$|^POST \/context$/;

type Answer = [status: number, body: unknown];

/** A scripted Taimen Control Plane with its IAM. It notes each request that breaks the protocol in `violations`. */
export class Taimen {
  readonly db: Records;
  readonly violations: string[] = [];
  /** `route` is the documented form of the call, or the plain path where there is none. */
  readonly calls: { route: string; query: Row; body: Row; status: number; code?: string }[] = [];
  readonly accessTokens = new Set<string>();
  /** Runs before a call is handled, and may throw a `Refusal`. */
  before = (_route: string, _call: Call): unknown => undefined;
  exchanges = 0;
  url = '';

  private readonly handlers: Handlers;
  private readonly replays = new Map<string, { request: string; answer: Answer }>();
  private readonly server = createServer(async (request, response) => {
    const raw = await text(request).catch(() => null);
    if (raw === null) return;
    // The edge sends every path that is not a service's to the console. A client may try an extension of the
    // built-in server, but must do without it.
    if (!/^\/(api\/v1|iam)\//.test(request.url!)) {
      const route = `${request.method} ${request.url!.split('?')[0]}`;
      this.note(route, request.url!.startsWith('/api/ext/') ? [] : ['no such call']);
      this.calls.push({ route, query: {}, body: JSON.parse(raw || '{}'), status: 302 });
      return void response.writeHead(302, { location: '/console/' }).end();
    }
    const [status, body] = request.url!.startsWith('/iam/')
      ? this.exchange(request, raw)
      : this.answer(request, raw);
    response
      .writeHead(status, { 'content-type': 'application/json' })
      .end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  private readonly sockets = new WebSocketServer({ server: this.server, path: '/api/v1/events/ws' });

  constructor(terse = false) {
    const db = (this.db = new Records(terse));
    this.handlers = Object.assign(
      {},
      ...[
        leaseRoutes,
        agentRoutes,
        taskRoutes,
        runRoutes,
        controlRoutes,
        evidenceRoutes,
        reviewRoutes,
        skillRoutes,
      ].map((routes) => routes(db)),
    );
    this.sockets.on('connection', (socket, request) => {
      const query = new URL(request.url!, this.url).searchParams;
      this.note('GET /events/ws', [
        ...queryFaults('GET /events/ws', query),
        ...(query.has('after') ? [] : ['asks for the whole history']),
      ]);
      if (!this.principalOf(request)) socket.close(4401);
      else if (terse) socket.close(4403);
    });
    db.announce = (type, entity) => {
      const event = {
        ...{
          cursor: `ec1_${randomUUID()}`,
          sequence: 1,
          id: randomUUID(),
          tenantId: db.tenantId,
          type,
          entityType: type.split('.')[0],
          entityId: entity.id,
        },
        ...{
          correlationId: 'cor_1',
          requestId: 'req_1',
          schemaVersion: 1,
          payload: {},
          occurredAt: db.now(),
        },
        ...nulls('actorId sessionId causationId traceRunId iamActorId workspaceId'),
      };
      for (const socket of this.sockets.clients) socket.send(JSON.stringify(event));
    };
  }

  async start() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  stop() {
    for (const socket of this.sockets.clients) socket.terminate();
    this.server.close().closeAllConnections();
  }

  callsTo(route: string) {
    return this.calls.filter((call) => call.route === route);
  }

  private note(route: string, faults: string[]) {
    this.violations.push(...faults.map((fault) => `${route}: ${fault}`));
    return faults.length > 0;
  }

  private exchange(request: IncomingMessage, raw: string): Answer {
    const body = JSON.parse(raw);
    const isRight =
      `${request.method} ${request.url}` === 'POST /iam/api/v1/platform-access-tokens:exchange' &&
      !request.headers.authorization;
    if (this.note('IAM', [...bodyFaults(EXCHANGE, body), ...(isRight ? [] : ['wrong path, or a bearer'])]))
      return [422, { detail: [] }];
    if (body.token !== PLATFORM_TOKEN) return [401, { detail: 'invalid_token' }];
    if (body.audience !== 'control-plane') return [403, { detail: 'audience_not_allowed' }];
    const accessToken = `eyJhbGciOiJSUzI1NiJ9.${randomUUID()}.signature${++this.exchanges}`;
    this.accessTokens.add(accessToken);
    const scope = ['control-plane:read', 'control-plane:write'];
    return [
      this.db.terse ? 201 : 200,
      {
        accessToken,
        tokenType: 'Bearer',
        expiresIn: 300,
        audience: body.audience,
        scope,
        sessionId: randomUUID(),
      },
    ];
  }

  private principalOf({ headers }: IncomingMessage) {
    const bearer = /^Bearer (.+)/.exec(headers.authorization ?? '')?.[1] ?? '';
    return bearer === OPERATOR_KEY
      ? this.db.principals.operator
      : this.accessTokens.has(bearer) && this.db.principals.runner;
  }

  private answer(request: IncomingMessage, raw: string): Answer {
    const url = new URL(request.url!, this.url);
    const { route, names } = this.match(`${request.method} ${url.pathname.replace('/api/v1', '')}`);
    const seen = {
      route,
      query: Object.fromEntries(url.searchParams),
      body: request.method === 'PUT' ? { bytes: raw } : JSON.parse(raw || '{}'),
      status: 0,
    };
    this.calls.push(seen);
    try {
      if (!names) this.note(route, ['no such call']);
      refuseIf(!names, 404, 'not_found');
      refuseIf(
        this.note(route, this.faultsOf(route, request, raw, url.searchParams)),
        400,
        'invalid_request',
      );
      const principalId = this.principalOf(request);
      refuseIf(!principalId, 401, 'invalid_credentials');
      if (principalId === this.db.principals.runner) assertAllowed(route, this.db.permissions);
      const path = Object.fromEntries(
        Object.entries(names!).map(([kind, ref]) => [
          kind,
          this.db.find(kind as Kind, decodeURIComponent(ref)),
        ]),
      );
      const call = {
        ...seen,
        path,
        principalId,
        headers: request.headers,
        typeKeys: url.searchParams.getAll('typeKey'),
      } as Call;
      const answer = this.once(route, request, raw, () => this.handle(route, call));
      seen.status = answer[0];
      return answer;
    } catch (error) {
      const { status, code, details } = error instanceof Refusal ? error : new Refusal(500, 'internal_error');
      if (!(error instanceof Refusal) || [422, 428].includes(status) || code === 'invalid_if_match')
        this.note(route, [String(error)]);
      Object.assign(seen, { status, code });
      return [status, { error: { code, message: `Refused with ${code}`, details, requestId: 'req_1' } }];
    }
  }

  private handle(route: string, call: Call): Answer {
    this.before(route, call);
    const body = this.handlers[route](call);
    if (body === undefined) return [204, undefined];
    return [
      CREATES.test(route) && !this.db.terse ? 201 : 200,
      Buffer.isBuffer(body) ? body : structuredClone(body),
    ];
  }

  private match(call: string) {
    for (const route of Object.keys(this.handlers)) {
      const found = new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/:]+)')}$`).exec(call);
      if (found) return { route, names: found.groups ?? {} };
    }
    return { route: call, names: null };
  }

  private faultsOf(route: string, { headers }: IncomingMessage, raw: string, query: URLSearchParams) {
    const checks = {
      'has no idempotency key':
        !NEEDS_NO_KEY.test(route) && !/^.{1,200}$/.test(String(headers['idempotency-key'] ?? '')),
      'is not marked as JSON': route in BODIES && headers['content-type'] !== 'application/json',
      'has a body': raw && route.startsWith('GET'),
      'is over 1 MiB': Buffer.byteLength(raw) > 1 << 20,
      'holds U+0000': raw.replaceAll('\\\\', '').includes('\\u0000'),
      'holds the platform token': (raw + JSON.stringify(headers)).includes(PLATFORM_TOKEN),
    };
    return [
      ...Object.entries(checks).flatMap(([fault, found]) => (found ? [fault] : [])),
      ...queryFaults(route, query),
      ...(route in BODIES ? bodyFaults(BODIES[route], JSON.parse(raw || 'null')) : []),
    ];
  }

  private once(route: string, { headers, method, url }: IncomingMessage, raw: string, handle: () => Answer) {
    const key = headers['idempotency-key'] as string | undefined;
    if (!key) return handle();
    const request = `${method} ${url} ${raw}`;
    const stored = this.replays.get(key) ?? { request, answer: handle() };
    refuseIf(stored.request !== request && this.note(route, ['reuses a key']), 409, 'idempotency_key_reused');
    this.replays.set(key, stored);
    return stored.answer;
  }
}
