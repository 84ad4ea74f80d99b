import { describe, expect, it } from 'vitest';
import { git } from '../../support/repositories.js';
import { deployment } from './support.js';
import { Refusal, type Row } from './taimen/records.js';
import { addControlMessage } from './taimen/runs.js';

/** Each turn writes the quoted lines of its prompt, and then waits until the test lets it go. */
const listening = {
  customFields: {
    shell: 'echo turn $(sed -n "s/^> //p") >> work.txt; touch started; until [ -e go ]; do sleep 0.05; done',
  },
};

function direct(db: any, run: Row, operation: string, directive: string) {
  Object.assign(addControlMessage(db, run, operation), { directive });
  db.announce('run.control_message.accepted', run);
}

describe('steering against Taimen', () => {
  it('delivers steer, queue, redirect and a comment before the hand-in, and acknowledges in order', async () => {
    const { db, taimen, describeAgent, assign, start, started, letGo, settled, runsOf, published, operator } =
      await deployment();
    describeAgent();
    const task = assign(listening);
    await start();
    await started(task);
    const [run] = runsOf(task);
    for (const operation of ['steer', 'queue', 'redirect']) direct(db, run, operation, `by-${operation}`);
    await operator('comment', task.publicId, '-m', 'by-comment');
    // The version changes between the runner's reading and its first acknowledgement.
    taimen.before = (route) => {
      if (route.endsWith(':acknowledge') && taimen.callsTo(route).length === 1) run.version++;
    };
    letGo(task);

    expect((await settled(task)).status).toBe('succeeded');
    expect(published(task)).toBe('turn\nturn by-steer by-queue by-redirect by-comment');
    expect(db.rows.message.map(({ status }) => status)).toEqual(['applied', 'applied', 'applied']);
    expect(await operator('show', task.publicId)).toContain('(delivered to the agent in attempt 1)');
    expect(
      taimen.calls.filter(({ route }) => route.startsWith('POST') && route.endsWith('/conversation')),
    ).toHaveLength(1);
  });

  it('leaves the task open for a directive that comes as it hands in, and the next run has it', async () => {
    const { db, taimen, describeAgent, assign, start, settled, runsOf, published } = await deployment({
      terse: true,
    });
    describeAgent();
    const task = assign({ customFields: { shell: 'echo turn $(sed -n "s/^> //p") >> work.txt' } });
    let tries = 0;
    taimen.before = (route, { body }) => {
      if (route !== 'POST /artifacts' || body.type !== 'commit') return;
      if (++tries === 1) throw new Refusal(503, 'unavailable');
      if (tries === 2) direct(db, runsOf(task)[0], 'steer', 'late');
    };
    await start();
    await settled(task, 2);
    expect(taimen.callsTo('POST /runs/{run}:succeed').map(({ body }) => body.completeTask)).toEqual([
      false,
      true,
    ]);
    expect(published(task)).toBe('turn\nturn late');
  });

  it('edits a blocked task, and submits its branch with no turn', async () => {
    const { forge, describeAgent, assign, start, settled, operator, published } = await deployment();
    describeAgent();
    const task = assign({ customFields: { blocked: 'I need a person.' } });
    await start();
    await settled(task);
    await operator('edit', task.publicId, '--title', 'Add two lines', '--unset', 'blocked');
    expect([task.title, task.customFields]).toEqual(['Add two lines', {}]);

    git(forge.checkout, 'fetch', '-q', 'origin');
    git(forge.checkout, 'checkout', '-q', `task/${task.publicId}`);
    const commit = forge.commit({ 'work.txt': '1\nby hand\n' });
    await operator('submit', task.publicId);
    expect(await settled(task, 2)).toMatchObject({ status: 'succeeded', output: { commit } });
    expect(published(task)).toBe('1\nby hand');
  });
});
