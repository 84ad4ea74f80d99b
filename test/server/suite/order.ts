import { describe, expect, it } from 'vitest';
import { Scheduler } from '../../../src/modules/server/schedules/scheduler.js';
import { type Harness, type Start, twinOf } from './harness.js';

const HOUR = 3600;

const waitOf = async ({ operator }: Harness, { id }) =>
  (await operator.get(`/ext/tasks/${id}/standing`)).wait;

export function order(start: Start) {
  describe('a task that waits', () => {
    it('follows its predecessors onto their base, and names one that is cancelled', async () => {
      const harness = await start();
      const { operator, runner, task, offered, handIn } = harness;
      const customFields = { baseBranch: 'release' };
      const [first, second] = [
        await task({ title: 'First', customFields }),
        await task({ title: 'Second', customFields }),
      ];
      const last = await operator.post('/ext/tasks', {
        title: 'Last',
        after: [first.publicId, second.id, first.id],
      });
      expect(last.customFields.baseBranch).toBe('release');
      expect(await offered()).toEqual(['First', 'Second']);
      const sessionId = (await runner.session()).id;
      expect(await runner.tries(`/tasks/${last.id}:claim`, { sessionId })).toBe('409 predecessor_open');

      await handIn(first);
      expect((await waitOf(harness, last)).message).toBe('TASK-000003 waits for TASK-000002 (queued).');
      await operator.post(`/ext/tasks/${second.id}:cancel`);
      expect(await offered()).toEqual([]);
      expect((await waitOf(harness, last)).message).toContain('TASK-000002, which was cancelled');
      await operator.post(`/ext/tasks/${last.id}:edit`, { after: [first.id] });
      expect(await offered()).toEqual(['Last']);
    });

    it('is told how to drop a cancelled predecessor and keep the others, and is edited in one step', async () => {
      const harness = await start();
      const { operator, task, offered } = harness;
      const [dropped, kept] = [await task(), await task({ title: 'Kept' })];
      const last = await operator.post('/ext/tasks', { title: 'Last', after: [dropped.id, kept.id] });
      await operator.post(`/ext/tasks/${dropped.id}:cancel`);
      expect((await waitOf(harness, last)).message).toMatch(/cpa task edit TASK-000003 --after TASK-000002$/);
      const at = `/ext/tasks/${last.id}:edit`;
      expect(await operator.tries(at, { title: 'Lost', after: ['X'] })).toBe('422 unknown_task');
      expect(await operator.post(at, { priority: 'low', after: [], startDate: '2099-01-01' })).toMatchObject({
        title: 'Last',
        priority: 'low',
        version: last.version + 1,
      });
      expect(await offered()).toEqual(['Kept']);
      await operator.post(at, { startDate: null });
      expect(await offered()).toEqual(['Kept', 'Last']);
    });

    it('cannot be part of a cycle, even one that two servers close together', async () => {
      const first = await start();
      const { operator, task } = first;
      const other = await twinOf(first, start);
      const put = (caller, { id }, ...after) => caller.tries(`/ext/tasks/${id}:edit`, { after });
      const [a, b, c] = [await task(), await task(), await task()];
      expect(await put(operator, a, a.publicId)).toBe('422 task_cycle');
      expect(await put(operator, b, a.id)).toBe('200');
      const closing = await Promise.all([put(operator, c, b.id), put(other.operator, a, c.id)]);
      expect(closing.sort()).toEqual(['200', '422 task_cycle']);
      expect(await operator.tries('/ext/tasks', { title: 't', publicId: 'X', after: ['X'] })).toBe(
        '422 task_cycle',
      );
      expect(await operator.tries('/ext/tasks', { title: 't', after: ['X'] })).toBe('422 unknown_task');
    });

    it('starts at its startDate, in whichever offset that is given', async () => {
      const harness = await start();
      const { operator, task, offered, advance } = harness;
      const inOneHour = new Date(Date.now() + HOUR * 1000);
      const startDate = new Date(+inOneHour - 8 * HOUR * 1000).toISOString().replace('Z', '-08:00');
      const held = await task({ title: 'Later', startDate });
      await task({ title: 'Past', startDate: '2020-01-01' });
      expect(await offered()).toEqual(['Past']);
      expect((await waitOf(harness, held)).message).toContain(
        `starts at ${inOneHour.toISOString().slice(0, 19)}`,
      );
      await advance(HOUR + 1);
      expect(await offered()).toEqual(['Later', 'Past']);
      expect(await operator.tries('/tasks', { title: 't', startDate: '2030-W01-1' })).toBe(
        '422 validation_error',
      );
    });

    it('says why at each stage', async () => {
      const harness = await start();
      const { operator, runner, task, handIn } = harness;
      const waiting = await task({ typeKey: 'coding-task' });
      const code = async () => (await waitOf(harness, waiting))?.code;
      expect(await code()).toBe('no_runner');
      const { id } = await runner.session();
      const report = (status) => runner.send('PUT', `/ext/runners/${id}`, status);
      await report({ ready: false, checks: { disk: { ready: false, cause: 'The disk is full.' } } });
      expect((await waitOf(harness, waiting)).message).toContain('The disk is full.');
      await report({ ready: true, concurrency: 1, runs: [{}] });
      expect(await code()).toBe('runners_busy');

      const { run, claim } = await runner.begin(waiting);
      expect(await code()).toBeUndefined();
      await runner.post(`/runs/${run.id}:fail`, { failureReason: 'executor_failed' });
      await runner.post(`/claims/${claim.id}:release`);
      expect(await code()).toBe('backing_off');
      await handIn(waiting);
      expect(await code()).toBe('review');
      await operator.post(`/approvals/${(await operator.items('/approvals'))[0].id}:approve`);
      expect(await operator.get(`/ext/tasks/${waiting.id}/standing`)).toMatchObject({
        wait: { message: expect.stringMatching(/merge/i) },
        addedBy: 'Operator',
        decisions: [{ status: 'approved', by: 'Operator' }],
      });
    });
  });

  describe('a schedule', () => {
    const nightly = {
      name: 'nightly',
      cron: '30 2 * * *',
      timeZone: 'Asia/Kolkata',
      task: { title: 'Update' },
    };

    it('fires once on two servers, skips while its task is open, and makes up one missed time', async () => {
      const first = await start();
      const servers = [...new Set([first, await twinOf(first, start)])];
      const { operator, handIn } = first;
      const pass = async (days: number) => {
        for (const { advance } of servers) await advance(days * 24 * HOUR);
        await Promise.all(servers.map(({ server }) => server.app.get(Scheduler).fireDue()));
        return operator.items('/tasks');
      };
      expect((await operator.post('/ext/schedules', nightly)).nextAt).toMatch(/T21:00:00.000Z$/);
      expect(await pass(0)).toEqual([]);
      const [task, ...more] = await pass(1);
      expect([task.publicId, task.title, more]).toEqual(['TASK-000001', 'Update', []]);
      expect((await operator.get(`/ext/tasks/${task.id}/standing`)).addedBy).toBe('the schedule nightly');

      expect(await pass(1)).toHaveLength(1);
      expect((await operator.items('/ext/schedules'))[0].last).toMatchObject({ outcome: 'skipped' });
      await handIn(task);
      expect(await pass(0)).toHaveLength(1);
      expect(await pass(10)).toHaveLength(2);
      await handIn((await operator.items('/tasks'))[0]);
      expect(await pass(0)).toHaveLength(2);
      await operator.post('/ext/schedules/nightly:remove');
      expect(await pass(1)).toHaveLength(2);
    });

    it('is refused with the cause', async () => {
      const { operator } = await start();
      const tries = (changes) => operator.tries('/ext/schedules', { ...nightly, ...changes });
      for (const cron of ['* * * * * *', '61 * * * *', '0 0 30 2 *', 'daily'])
        expect(await tries({ cron }), cron).toBe('422 invalid_cron');
      expect(await tries({ timeZone: 'Mars/Olympus' })).toBe('422 invalid_time_zone');
      expect(await tries({ task: { title: 't', assigneeId: 'agent:nobody' } })).toBe('422 unknown_agent');
      expect(await tries({ task: { title: 't', publicId: 'X' } })).toBe('422 validation_error');
      expect([await tries({}), await tries({})]).toEqual(['201', '409 name_taken']);
      expect(await operator.items('/events?types=task.')).toEqual([]);
    });
  });
}
