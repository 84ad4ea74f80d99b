import { expect, it, onTestFinished } from 'vitest';
import { callerOf, startHarness } from '../../server/suite/harness.js';
import { approved, claimMerge, connect } from '../../server/suite/repositories.js';
import { startPostgres } from '../../support/postgres.js';

it('two servers on PostgreSQL hand out the merges into one branch one at a time', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.close());
  const first = await startHarness(postgres.newDatabase);
  const second = await startHarness(postgres.newDatabase, { env: first.env });
  const runners = await Promise.all(
    [first, second, first, second].map(async ({ server }) => {
      const caller = callerOf(server.url, first.server.keys.runner);
      return { caller, sessionId: await connect(caller, ['api']) };
    }),
  );
  const tasks = [];
  for (const harness of [first, second, first, second]) tasks.push(await approved(harness, 'api'));

  for (const task of tasks) {
    const claims = await Promise.all(runners.map(({ caller, sessionId }) => claimMerge(caller, sessionId)));
    expect(claims.flatMap((claim) => claim?.invocation.taskId ?? [])).toEqual([task.id]);
    const { caller, sessionId } = runners[claims.findIndex(Boolean)];
    const { id, fencingToken } = claims.find(Boolean).invocation;
    await caller.post(`/skill-invocations/${id}:complete`, {
      fencingToken,
      sessionId,
      output: { merged: true },
    });
    expect((await second.read(task)).status).toBe('done');
  }
});
