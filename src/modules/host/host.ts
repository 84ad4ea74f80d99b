import type { AddressInfo } from 'node:net';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { Logger } from 'nestjs-pino';
import type { CoreServices } from '../config/core-services.js';
import { hasCode, messageOf, SettingsError } from '../errors/errors.js';
import type { ErrorEnvelope } from '../protocol/common.js';
import { type Imports, QUIET } from './context.js';
import { HostModule } from './host.module.js';

export interface HostOptions {
  readonly modules: Imports;
  /** Runs before the application starts. */
  readonly prepare?: (app: NestFastifyApplication) => Promise<void>;
  /** Runs when the application has started, just before it takes its port. */
  readonly beforeListening?: () => Promise<void>;
  readonly address: string;
  /** Tried in turn. */
  readonly ports: readonly number[];
}

export interface Host {
  readonly app: NestFastifyApplication;
  /** Reaches the listener from this machine. */
  readonly url: string;
}

/** Starts the process's one application and its listener. It outlives the runners that come and go in it. */
export async function startHost(core: CoreServices, options: HostOptions): Promise<Host> {
  const root = HostModule.forRoot(core, options.modules);
  const adapter = new FastifyAdapter({
    forceCloseConnections: true,
    frameworkErrors: refuseAddress,
    // No route has a Fastify schema, so its two compilers need not load.
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
  });
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, {
    ...QUIET,
    bodyParser: false,
  });
  try {
    await options.prepare?.(app);
    await app.init();
    app.useLogger(app.get(Logger));
    await options.beforeListening?.();
    await listen(app, options.address, options.ports);
  } catch (error) {
    await app.close().catch(() => undefined);
    throw error;
  }
  return { app, url: urlOf(app.getHttpServer().address() as AddressInfo) };
}

function noSchemas(): never {
  throw new TypeError('Routes are validated by their DTO classes, and not by Fastify schemas.');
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
