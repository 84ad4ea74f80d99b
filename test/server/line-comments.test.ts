import { expect, it } from 'vitest';
import { OPERATOR } from '../../src/modules/server/access/principals.js';
import { startServer } from '../support/server.js';

it('stores a rejection and its comments on lines as one comment of the reviewer', async () => {
  const { operator } = await startServer();
  const task = await operator.tasks.create({ title: 'Greet' });
  const { id } = await operator.approvals.request({ task: task.id, assignedPrincipalId: OPERATOR.id });
  const reject = (body) => operator.ext('POST', `/approvals/${id}:reject`, body);
  await expect(reject({ lines: [{ path: 'a.md', text: ' ' }] })).rejects.toThrow(/text/);
  const lines = [
    { path: 'a.md', line: 3, side: 'old', code: '```js', text: 'Keep this.' },
    { path: 'b.ts', text: 'Split it.' },
  ];
  expect(await reject({ comment: 'Nearly.', lines })).toMatchObject({ status: 'rejected' });
  expect((await operator.tasks.comments(task.id)).items).toMatchObject([
    {
      author: { kind: 'human' },
      body: 'Nearly.\n\nOn a.md:3 (as it was before the change)\n````\n```js\n````\nKeep this.\n\nOn b.ts\nSplit it.',
    },
  ]);
});
