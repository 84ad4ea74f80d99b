import { expect, it } from 'vitest';
import { ConsoleModule } from '../../../src/modules/server/console/console.module.js';
import { description } from '../../support/descriptions.js';
import { startHarness } from '../suite/harness.js';

it("gives the console each task's repository and agent, and why no runner takes it", async () => {
  const imports = [ConsoleModule.forRoot({ forges: ['/forges/api.git', '/forges/Web.git'] })];
  const { operator, task } = await startHarness(async () => ({}), { imports });
  await operator.post('/ext/agents:apply', description({ state: 'stopped' }));
  await task({ title: 'Plain', customFields: { repository: 'api' } });
  const { publicId } = await task({
    title: 'Assigned',
    assigneeId: 'agent:coder',
    customFields: { repository: 'web' },
  });

  const titles = async (query: string) =>
    (await operator.items(`/ext/console/tasks?${query}`)).map(({ title }) => title);
  expect(await Promise.all(['repository=api', 'agent=coder', 'agent=nobody'].map(titles))).toEqual([
    ['Plain'],
    ['Assigned'],
    [],
  ]);
  expect(await operator.get(`/ext/console/tasks/${publicId}`)).toMatchObject({
    repository: 'Web',
    agent: 'coder',
  });
  expect((await operator.get(`/ext/tasks/${publicId}/standing`)).wait.message).toContain(
    'coder, which is stopped',
  );
});
