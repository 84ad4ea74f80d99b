import type { CoreServices } from '../config/core-services.js';
import type { RepositoryConfig } from '../config/profile.js';
import type { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { createClient } from '../control-plane/create-client.js';
import { HealthBoard } from '../health/health-board.js';
import { HealthModule } from '../health/health.module.js';
import { LocalAccess } from '../server/access/local-access.js';
import { asRepository, ConsoleModule } from '../server/console/console.module.js';
import { guardListener } from '../server/console/guard-listener.js';
import { prepareConsole } from '../server/console/prepare-console.js';
import { SignIn } from '../server/console/sign-in.js';
import { prepareServer } from '../server/http/prepare-server.js';
import { ServerMetrics } from '../server/metrics/server-metrics.js';
import { ServerModule } from '../server/server.module.js';
import { Database } from '../server/store/database.js';
import { waitForDatabase } from '../server/store/database-wait.js';
import type { Imports } from './context.js';
import { forgeLoop } from './forge-loop.js';
import { announceServer } from './local-server.js';
import { type Host, startHost } from './host.js';
import { startStandIn } from './stand-in.js';

type Forges = readonly (RepositoryConfig | string)[];

/** The Control Plane, the console and the probes of `up` and `serve`. */
export class BuiltInServer implements Host {
  readonly app: Host['app'];
  readonly url: string;
  readonly access: LocalAccess;

  private constructor(
    private readonly core: CoreServices,
    { app, url }: Host,
    private readonly withdraw: () => void,
  ) {
    this.app = app;
    this.url = url;
    this.access = app.get(LocalAccess);
  }

  /** `forges` are the repositories whose diffs the console may show, and whose forges the server follows. */
  static start(core: CoreServices, forges: Forges, ...modules: Imports): Promise<BuiltInServer> {
    return BuiltInServer.open(core, forges, modules);
  }

  /** The same for a daemon, which may start before its PostgreSQL does. Null if `signal` ends the wait. */
  static async startPatiently(
    core: CoreServices,
    signal: AbortSignal,
    forges: Forges,
    ...modules: Imports
  ): Promise<BuiltInServer | null> {
    if (!core.settings.host.databaseUrl) return BuiltInServer.open(core, forges, modules);
    const closeStandIn = await startStandIn(core);
    try {
      await waitForDatabase(core, signal);
      return signal.aborted ? null : await BuiltInServer.open(core, forges, modules, closeStandIn);
    } finally {
      await closeStandIn();
    }
  }

  private static async open(
    core: CoreServices,
    forges: Forges,
    modules: Imports,
    beforeListening?: () => Promise<void>,
  ): Promise<BuiltInServer> {
    const { settings } = core;
    const loop = await forgeLoop(settings, { repositories: forges.map(asRepository), polls: true });
    const host = await startHost(core, {
      modules: [HealthModule, ServerModule, ConsoleModule.forRoot({ forges }), ...loop, ...modules],
      address: settings.host.address,
      ports: [settings.host.port],
      beforeListening,
      async prepare(app) {
        guardListener(app);
        await prepareServer(app);
        await prepareConsole(app);
      },
    });
    try {
      const server = new BuiltInServer(core, host, await announceServer(settings, host.url));
      const database = host.app.get(Database);
      host.app.get(HealthBoard).showHostCheck('database', () => database.readiness());
      for (const read of host.app.get(ServerMetrics).sources) host.app.get(HealthBoard).showHostMetrics(read);
      return server;
    } catch (error) {
      await host.app.close();
      throw error;
    }
  }

  client(apiKey: string): ControlPlaneClient {
    return createClient({ ...this.core, server: this.url, apiKey });
  }

  /** It signs one browser in, so it is printed and never logged. */
  signInLink(path?: string): Promise<string> {
    return this.app.get(SignIn).signInLink(this.core.settings.host.publicUrl ?? this.url, path);
  }

  async close(): Promise<void> {
    await this.access.withdraw();
    this.withdraw();
    await this.app.close();
  }
}
