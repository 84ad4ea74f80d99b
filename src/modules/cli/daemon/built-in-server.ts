import type { Foundation } from '../../config/config.module.js';
import type { RepositoryConfig } from '../../config/profile.js';
import { createRedactor } from '../../config/redaction.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { createClient } from '../../control-plane/create-client.js';
import { HealthBoard } from '../../health/health-board.js';
import { HealthModule } from '../../health/health.module.js';
import { LocalAccess } from '../../server/access/local-access.js';
import { ConsoleModule } from '../../server/console/console.module.js';
import { guardListener } from '../../server/console/guard-listener.js';
import { prepareConsole } from '../../server/console/prepare-console.js';
import { SignIn } from '../../server/console/sign-in.js';
import { prepareServer } from '../../server/http/prepare-server.js';
import { ServerModule } from '../../server/server.module.js';
import { Database } from '../../server/store/database.js';
import { announceServer } from '../local-server.js';
import { type Listener, startListener } from './listener.js';

/** The Control Plane, the console and the probes of `up` and `serve`. */
export class BuiltInServer {
  readonly board: HealthBoard;
  readonly access: LocalAccess;

  private constructor(
    private readonly foundation: Foundation,
    private readonly listener: Listener,
    private readonly withdraw: () => void,
  ) {
    this.board = listener.app.get(HealthBoard);
    this.access = listener.app.get(LocalAccess);
  }

  /** `forges` are the repositories whose diffs the console may show. */
  static async start(
    foundation: Foundation,
    forges: readonly (RepositoryConfig | string)[],
  ): Promise<BuiltInServer> {
    const { settings, secrets } = foundation;
    const listener = await startListener(foundation, {
      redactor: createRedactor(settings, secrets),
      modules: [HealthModule, ServerModule, ConsoleModule.forRoot({ forges })],
      address: settings.host.address,
      ports: [settings.host.port],
      async prepare(app) {
        guardListener(app);
        await prepareServer(app);
        await prepareConsole(app);
      },
    });
    try {
      const server = new BuiltInServer(foundation, listener, await announceServer(settings, listener.url));
      const database = listener.app.get(Database);
      server.board.show('server', { readiness: () => ({ database: database.readiness() }) });
      return server;
    } catch (error) {
      await listener.app.close();
      throw error;
    }
  }

  get url(): string {
    return this.listener.url;
  }

  client(apiKey: string): ControlPlaneClient {
    return createClient({ ...this.foundation, server: this.url, apiKey });
  }

  /** It signs one browser in, so it is printed and never logged. */
  signInLink(path?: string): Promise<string> {
    return this.listener.app
      .get(SignIn)
      .signInLink(this.foundation.settings.host.publicUrl ?? this.url, path);
  }

  async close(): Promise<void> {
    this.withdraw();
    await this.listener.app.close();
  }
}
