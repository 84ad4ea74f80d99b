import type { CoreServices } from '../config/core-services.js';
import { HealthBoard } from '../health/health-board.js';
import { HealthModule } from '../health/health.module.js';
import type { ErrorEnvelope } from '../protocol/common.js';
import { startHost } from './host.js';

const CAUSE = 'The server is waiting for its database; the log has the cause.';

/**
 * Holds the server's port until its database is open: live, not ready, and with a 503 for every other request.
 * Answers the function that gives the port up, which may be called twice.
 */
export async function startStandIn(core: CoreServices): Promise<() => Promise<void>> {
  const { app } = await startHost(core, {
    modules: [HealthModule],
    address: core.settings.host.address,
    ports: [core.settings.host.port],
    prepare(standIn) {
      const board = standIn.get(HealthBoard);
      board.showHostCheck('database', () => ({ ready: false, cause: CAUSE, details: {} }));
      const fastify = standIn.getHttpAdapter().getInstance();
      fastify.addHook('onRequest', (request, reply, done) => {
        if (!request.is404) return done();
        const envelope: ErrorEnvelope = {
          error: { code: 'database_unavailable', message: CAUSE, details: {}, requestId: request.id },
        };
        void reply.status(503).header('retry-after', 2).send(envelope);
      });
      return Promise.resolve();
    },
  });
  let closed: Promise<void> | undefined;
  return () => (closed ??= app.close());
}
