import { sql } from 'kysely';
import pRetry from 'p-retry';
import pTimeout from 'p-timeout';
import type { CoreServices } from '../../config/core-services.js';
import { cannotOpen, causeOf, databaseName, openEngine } from './open-engine.js';

/** Returns once the database answers, or `signal` aborts. What waiting cannot mend, such as a wrong password, throws. */
export async function waitForDatabase({ settings, log }: CoreServices, signal: AbortSignal): Promise<void> {
  const engine = await openEngine(settings, { log });
  let lastCause: string | undefined;
  const ask = (): Promise<unknown> =>
    pTimeout(sql`select 1`.execute(engine.sql), { milliseconds: Infinity, signal });
  try {
    await pRetry(ask, {
      retries: Infinity,
      minTimeout: 200,
      maxTimeout: 2000,
      signal,
      shouldRetry: ({ error }) => {
        if (engine.classify(error) !== 'unavailable') return false;
        const cause = causeOf(error);
        if (cause !== lastCause)
          log.warn('Waiting for the database', { database: databaseName(settings), cause });
        lastCause = cause;
        return true;
      },
    });
  } catch (error) {
    if (!signal.aborted) throw cannotOpen(settings, error);
  } finally {
    // A query that hangs would hold up the stop.
    void engine.close().catch(() => undefined);
  }
}
