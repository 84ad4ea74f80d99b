import { setImmediate } from 'node:timers/promises';
import websocket from '@fastify/websocket';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Settings } from '../../config/settings.js';
import { messageOf } from '../../errors/errors.js';
import { Authenticator } from '../access/authenticator.js';
import { UPLOAD_PATH } from '../artifacts/uploads.js';
import { EventSocket } from '../events/event-socket.js';
import { guardMetrics } from '../metrics/guard-metrics.js';
import { RequestMetrics } from '../metrics/request-metrics.js';
import { ApiError, invalidRequest } from './api-error.js';
import { BodyLimits } from './body-limits.js';
import { checkStorable, MAX_BODY_BYTES } from './json.js';

const UNREAD = 'application/x-unread';
const EVENTS_PATH = '/api/v1/events/ws';

/** The event stream authenticates for itself, since it refuses with a close code. */
function authenticate(fastify: FastifyInstance, authenticator: Authenticator): void {
  let previous = Promise.resolve();
  fastify.decorateRequest('caller');
  fastify.addHook('onRequest', async (request) => {
    const route = request.routeOptions.url;
    if (!route?.startsWith('/api/') || route === EVENTS_PATH) return;
    // One request starts in each round of the event loop. Node accepts one connection in a round, so rounds
    // that served every waiting request would keep probes and newcomers out of a busy server.
    await (previous = previous.then(() => setImmediate()));
    request.caller = await authenticator.identify(request);
  });
}

function parseJson(bytes: Buffer): unknown {
  try {
    const body: unknown = bytes.length > 0 ? JSON.parse(new TextDecoder().decode(bytes)) : undefined;
    checkStorable(body);
    return body;
  } catch (error) {
    if (error instanceof ApiError) throw error;
    throw invalidRequest([{ loc: 'body', message: `is not JSON: ${messageOf(error)}` }]);
  }
}

/** Fastify's own parser refuses an empty body, and a `__proto__` key such as a transcript may hold. */
function readJsonBodies(app: NestFastifyApplication, limits: BodyLimits): void {
  app.useBodyParser('application/json', { bodyLimit: MAX_BODY_BYTES }, (request, bytes, done) => {
    limits
      .beforeParsing(request as FastifyRequest, bytes.length)
      .then(() => parseJson(bytes))
      .then((body) => done(null, body), done);
  });
}

/** An upload stays a stream, and nobody needs the body of a request that has no route. */
const staysUnread = (request: FastifyRequest): boolean =>
  request.is404 || request.routeOptions.url === UPLOAD_PATH;

/** The media type that was sent remains in the raw request's headers. */
function leaveUnread(fastify: FastifyInstance): void {
  fastify.addContentTypeParser(UNREAD, (_request, _payload, done) => done(null));
  fastify.addHook('onRequest', (request, _reply, done) => {
    if (staysUnread(request)) request.headers = { 'content-type': UNREAD };
    done();
  });
}

/** Gives the listener what `ServerModule` needs. Call it before the application starts. */
export async function prepareServer(app: NestFastifyApplication): Promise<void> {
  const fastify = app.getHttpAdapter().getInstance();
  authenticate(fastify, app.get(Authenticator));
  readJsonBodies(app, new BodyLimits(fastify, staysUnread));
  leaveUnread(fastify);
  guardMetrics(fastify, app.get(Authenticator), app.get(Settings));
  app.get(RequestMetrics).follow(fastify);

  const events = app.get(EventSocket);
  await fastify.register(websocket, { options: { maxPayload: 1024 } });
  fastify.get(EVENTS_PATH, { websocket: true }, (socket, request) => events.serve(socket, request));

  let document: object | undefined;
  fastify.get(
    '/openapi.json',
    async () => (document ??= await (await import('./openapi.js')).describeApi(app)),
  );
}
