import { afterAll, beforeAll, describe } from 'vitest';
import { startConsole } from '../server/console/console-server.js';
import { summaryTests } from '../server/console/summaries.js';
import { startPostgres } from '../support/postgres.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.close());

describe('summaries on PostgreSQL', () =>
  summaryTests(async () => startConsole([], { env: await postgres.newDatabase() })));
