import type { AddressInfo } from 'node:net';
import type { DynamicModule, ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { Logger, LoggerModule } from 'nestjs-pino';
import { ConfigModule, type Foundation } from '../../config/config.module.js';
import { hasCode, messageOf, SettingsError } from '../../errors/errors.js';
import type { ErrorEnvelope } from '../../protocol/common.js';
import { PortabilityModule } from '../../portability/portability.module.js';
import type { Redactor } from '../../portability/redactor.js';

export interface ListenerOptions {
  readonly redactor: Redactor;
  readonly modules: NonNullable<ModuleMetadata['imports']>;
  /** Runs before the application starts. */
  readonly prepare?: (app: NestFastifyApplication) => Promise<void>;
  readonly address: string;
  /** Tried in turn. */
  readonly ports: readonly number[];
}

export interface Listener {
  readonly app: NestFastifyApplication;
  /** Reaches the listener from this machine. */
  readonly url: string;
}

class ListenerModule {}

/** The process's one HTTP listener. It outlives the runners that come and go beside it. */
export async function startListener(foundation: Foundation, options: ListenerOptions): Promise<Listener> {
  const { pino } = foundation.log;
  // Nest's own news, such as each route that it maps, is of no use to an operator.
  const logger = pino.child({}, { level: pino.isLevelEnabled('warn') ? 'warn' : pino.level });
  const root: DynamicModule = {
    module: ListenerModule,
    imports: [
      ConfigModule.forRoot(foundation),
      PortabilityModule.forRoot(options.redactor),
      LoggerModule.forRoot({ pinoHttp: { logger, autoLogging: false }, forRoutes: [] }),
      ...options.modules,
    ],
  };
  const adapter = new FastifyAdapter({ forceCloseConnections: true, frameworkErrors: refuseAddress });
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  try {
    await options.prepare?.(app);
    await app.init();
    app.useLogger(app.get(Logger));
    await listen(app, options.address, options.ports);
  } catch (error) {
    await app.close().catch(() => undefined);
    throw error;
  }
  return { app, url: urlOf(app.getHttpServer().address() as AddressInfo) };
}

/** An address that is malformed or too long never reaches a route, nor the API's own error filter. */
function refuseAddress(
  { statusCode = 400 }: FastifyError,
  request: FastifyRequest,
  reply: FastifyReply,
): void {
  const message = 'The address is malformed or too long.';
  const envelope: ErrorEnvelope = {
    error: { code: 'invalid_request', message, details: {}, requestId: request.id },
  };
  void reply.status(statusCode).send(envelope);
}

async function listen(
  app: NestFastifyApplication,
  address: string,
  [port = 0, ...others]: readonly number[],
): Promise<void> {
  try {
    await app.listen(port, address);
  } catch (error) {
    if (!hasCode(error, 'EADDRINUSE', 'EACCES', 'EADDRNOTAVAIL', 'ENOTFOUND', 'EAI_AGAIN')) throw error;
    if (others.length > 0) return listen(app, address, others);
    throw new SettingsError(
      `Cannot listen on ${address}, port ${port} (${messageOf(error)}). Set CONTROL_PLANE_AGENT_PORT or CONTROL_PLANE_AGENT_HOST.`,
    );
  }
}

function urlOf({ address, port }: AddressInfo): string {
  const host = { '0.0.0.0': '127.0.0.1', '::': '::1' }[address] ?? address;
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}
