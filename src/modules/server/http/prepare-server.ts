import websocket from '@fastify/websocket';
import { ModulesContainer } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';
import { messageOf } from '../../errors/errors.js';
import { UPLOAD_PATH } from '../artifacts/uploads.js';
import { EventSocket } from '../events/event-socket.js';
import { invalidRequest } from './api-error.js';
import { MAX_BODY_BYTES } from './json.js';

const UNREAD = 'application/x-unread';

/** Fastify's own parser refuses an empty body, and a `__proto__` key such as a transcript may hold. */
function readJsonBodies(app: NestFastifyApplication): void {
  const decoder = new TextDecoder();
  app.useBodyParser('application/json', { bodyLimit: MAX_BODY_BYTES }, (_request, bytes, done) => {
    let body: unknown;
    try {
      body = bytes.length > 0 ? JSON.parse(decoder.decode(bytes)) : undefined;
    } catch (error) {
      return done(invalidRequest([{ loc: 'body', message: `is not JSON: ${messageOf(error)}` }]));
    }
    done(null, body);
  });
}

/** An upload stays a stream whatever its media type, which remains in the raw request's headers. */
function leaveUploadsUnread(fastify: FastifyInstance): void {
  fastify.addContentTypeParser(UNREAD, (_request, _payload, done) => done(null));
  fastify.addHook('onRequest', (request, _reply, done) => {
    if (request.routeOptions.url === UPLOAD_PATH) request.headers = { 'content-type': UNREAD };
    done();
  });
}

/** Gives the listener what `ServerModule` needs. Call it before the application starts. */
export async function prepareServer(app: NestFastifyApplication): Promise<void> {
  const fastify = app.getHttpAdapter().getInstance();
  readJsonBodies(app);
  leaveUploadsUnread(fastify);

  const events = app.get(EventSocket);
  await fastify.register(websocket, { options: { maxPayload: 1024 } });
  fastify.get('/api/v1/events/ws', { websocket: true }, (socket, request) => events.serve(socket, request));

  fastify.get('/openapi.json', async () => {
    const { describeApi } = await import('./openapi.js');
    return describeApi(app.get(ModulesContainer));
  });
}
