import { Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { ScheduleModule } from '@nestjs/schedule';
import { onTestFinished } from 'vitest';
import { SharedModule } from '../../src/modules/host/context.js';
import { createClient } from '../../src/modules/control-plane/create-client.js';
import { LocalAccess } from '../../src/modules/server/access/local-access.js';
import { Clock } from '../../src/modules/server/clock.js';
import { prepareServer } from '../../src/modules/server/http/prepare-server.js';
import { ServerModule } from '../../src/modules/server/server.module.js';
import { Database } from '../../src/modules/server/store/database.js';
import { Expiry } from '../../src/modules/server/upkeep/expiry.js';
import { testCore } from './core.js';
import { scratch } from './scratch.js';

export interface ServerOptions {
  /** Holds the data folder. A scratch folder unless set. */
  folder?: string;
  env?: Record<string, string | undefined>;
  port?: number;
  /** Further modules on the same listener, and what they need before it starts. */
  imports?: ModuleMetadata['imports'];
  prepare?: (app: NestFastifyApplication) => unknown;
}

export type TestServer = Awaited<ReturnType<typeof openServer>>;

/** The built-in Control Plane in this process, on loopback. The caller closes it. */
export async function openServer(
  folder: string,
  { env, port = 0, imports = [], prepare }: ServerOptions = {},
) {
  const core = testCore(folder, env);
  class TestHost {}
  Module({ imports: [SharedModule.forRoot(core), ScheduleModule.forRoot(), ServerModule, ...imports] })(
    TestHost,
  );
  const app = await NestFactory.create<NestFastifyApplication>(
    TestHost,
    new FastifyAdapter({ forceCloseConnections: true }),
    {
      logger: false,
      abortOnError: false,
      bodyParser: false,
    },
  );
  await prepareServer(app);
  await prepare?.(app);
  await app.listen(port, '127.0.0.1');
  const url = await app.getUrl();

  const access = app.get(LocalAccess);
  const keys = {
    operator: await access.keyFor('operator'),
    runner: await access.keyFor('runner'),
    exec: await access.keyFor('exec'),
  };
  const clientFor = (apiKey: string) => createClient({ ...core, server: url, apiKey, retrySeconds: 0 });
  let aheadMs = 0;
  app.get(Clock).now = () => new Date(Date.now() + aheadMs);
  let closed: Promise<void> | undefined;

  return {
    ...core,
    app,
    database: app.get(Database),
    url,
    folder,
    keys,
    clientFor,
    operator: clientFor(keys.operator),
    runner: clientFor(keys.runner),
    /** What a runner or a command in another process needs to reach this server. */
    envFor: (key: string) => ({ CONTROL_PLANE_SERVER: url, CONTROL_PLANE_API_KEY: key }),
    /** Moves the server's clock on, and ends the leases that this outlasts unless `sweep` is false. */
    async advance(seconds: number, { sweep = true } = {}) {
      aheadMs += seconds * 1000;
      if (sweep) await app.get(Expiry).sweep();
    },
    close: () => (closed ??= app.close()),
  };
}

/** The same, closed when the current test ends. */
export async function startServer(options: ServerOptions = {}) {
  const server = await openServer(options.folder ?? scratch(), options);
  onTestFinished(server.close);
  return server;
}
