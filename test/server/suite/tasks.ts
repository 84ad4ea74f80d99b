import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import type { Start } from './harness.js';

export const tasks = (start: Start) =>
  describe('tasks', () => {
    it('are numbered, named by choice, and listed newest first', async () => {
      const { operator, task } = await start();
      expect(await task()).toMatchObject({
        publicId: 'TASK-000001',
        status: 'todo',
        typeKey: 'task',
        priority: 'medium',
        version: 1,
      });
      await operator.post('/ext/tasks', { title: 't', publicId: 'TASK-000002' });
      expect(await operator.tries('/ext/tasks', { title: 't', publicId: 'TASK-000002' })).toBe(
        '409 public_id_taken',
      );
      for (const publicId of ['../x', 'a..b', 'a.lock', 'a.', '-a', 'a\n', randomUUID()]) {
        expect(await operator.tries('/ext/tasks', { title: 't', publicId })).toBe('400 invalid_request');
      }
      await Promise.all([task(), task(), task()]);
      const first = await operator.get('/tasks?limit=3');
      const second = await operator.get(`/tasks?limit=3&cursor=${first.nextCursor}`);
      expect([...first.items, ...second.items].map(({ publicId }) => publicId.at(-1))).toEqual([
        '5',
        '4',
        '3',
        '2',
        '1',
      ]);
      expect(second.nextCursor).toBeNull();
      expect((await operator.send('GET', '/tasks/TASK-000003')).headers.get('etag')).toBe('"task-1"');
    });

    it('are offered by priority and age, within the filters', async () => {
      const { runner, task, offered } = await start();
      const { principal } = await runner.get('/harness/context');
      const workspaceId = randomUUID();
      await task({ title: 'blocked', status: 'blocked', priority: 'critical' });
      await task({ title: 'low', priority: 'low', assigneeId: principal.id });
      await task({ title: 'older', typeKey: 'coding-task' });
      await task({ title: 'newer', workspaceId });
      await task({ title: 'urgent', priority: 'critical' });
      await task({ title: 'cancelled', status: 'cancelled' });
      await runner.begin(await task({ title: 'claimed' }));
      const titles = [];
      for (let query = '?limit=2'; query;) {
        const { items, nextCursor } = await runner.get(`/work/available${query}`);
        titles.push(...items.map(({ title }: any) => title));
        query = nextCursor && `?limit=2&cursor=${nextCursor}`;
      }
      expect(titles).toEqual(['urgent', 'older', 'newer', 'low', 'blocked']);
      expect(await offered('?assignedToMe=true')).toEqual(['low']);
      expect(await offered('?typeKey=coding-task&typeKey=other')).toEqual(['older']);
      expect(await offered(`?workspaceId=${workspaceId}&includeDescendants=true`)).toEqual(['newer']);
    });

    it('are edited with If-Match, and under a claim only by its holder', async () => {
      const { operator, runner, task } = await start();
      const edited = await task();
      const patch = (headers: Record<string, string>) =>
        operator.send('PATCH', `/tasks/${edited.id}`, { title: 'new' }, headers);
      expect((await patch({})).outcome).toBe('428 if_match_required');
      expect((await patch({ 'if-match': 'task-1' })).outcome).toBe('400 invalid_if_match');
      expect((await patch({ 'if-match': '"task-1"' })).body).toMatchObject({ title: 'new', version: 2 });
      expect((await patch({ 'if-match': '"task-1"' })).body.error).toMatchObject({
        code: 'version_conflict',
        details: { currentVersion: 2 },
      });
      expect((await operator.patch(edited, { status: 'done' })).outcome).toBe('422 invalid_status');
      expect((await operator.patch(edited, { assigneeId: 'agent:nobody' })).outcome).toBe(
        '422 unknown_agent',
      );

      const { fence, claim, sessionId } = await runner.begin(edited);
      expect((await operator.patch(edited, { title: 'x' })).outcome).toBe('409 task_claimed');
      expect((await runner.patch(edited, { ...fence, fencingToken: 9, title: 'x' })).outcome).toBe(
        '409 stale_claim',
      );
      expect((await runner.get(`/tasks/${edited.id}/transitions`)).targets).toContainEqual({
        status: 'blocked',
        displayName: 'Blocked',
        systemStatusCategory: 'blocked',
        route: 'update',
      });
      await runner.patch(edited, { ...fence, status: 'blocked' });
      await runner.post(`/claims/${claim.id}:release`);
      expect((await operator.patch(edited, { status: 'in_progress' })).outcome).toBe(
        '422 invalid_transition',
      );
      expect(await runner.tries(`/tasks/${edited.id}:claim`, { sessionId })).toBe('422 task_not_claimable');
    });

    it('take comments, but no secrets', async () => {
      const { operator, runner, task } = await start();
      const path = `/tasks/${(await task()).id}/comments`;
      await operator.post(path, { body: 'first' });
      await runner.post(path, { body: 'second' });
      expect(await runner.tries(path, { body: `ghp_${'a1B2'.repeat(9)}` })).toBe(
        '422 secret_material_rejected',
      );
      expect(await runner.tries(path, { body: 'x', runId: (await runner.begin(await task())).run.id })).toBe(
        '422 comment_mismatch',
      );
      expect(await runner.items(path)).toMatchObject([
        { body: 'first', author: { kind: 'human' } },
        { body: 'second', author: { kind: 'agent' } },
      ]);
    });

    it('follow their type: fields, instructions, inputs and outputs', async () => {
      const { operator, runner, task, offered } = await start();
      await operator.post('/ext/task-types', {
        key: 'build',
        instructions: 'Be brief.',
        fieldSchema: { type: 'object', required: ['size'] },
        artifactSchema: { inputs: [{ key: 'plan', type: 'plan' }], outputs: [{ key: 'log', type: 'log' }] },
      });
      expect(await operator.tries('/ext/task-types', { key: 'bad', fieldSchema: { type: 'thing' } })).toBe(
        '422 invalid_schema',
      );
      expect(await operator.tries('/tasks', { title: 't', typeKey: 'build' })).toBe(
        '422 custom_fields_invalid',
      );
      const parent = await task({ title: 'parent' });
      const child = await task({
        title: 'child',
        typeKey: 'build',
        customFields: { size: 1 },
        parentTask: parent.publicId,
      });
      expect(await offered()).toEqual(['parent']);
      expect(await runner.tries(`/tasks/${child.id}:claim`, { sessionId: (await runner.session()).id })).toBe(
        '409 input_missing',
      );

      const plan = await runner.post('/artifacts', { type: 'plan', name: 'p', task: parent.id });
      const { run } = await runner.begin(child);
      expect(await runner.get(`/runs/${run.id}/context`)).toMatchObject({
        inputs: [{ key: 'plan', artifactId: plan.id, sourceTask: { publicId: parent.publicId } }],
        instructions: { layers: [{ source: 'taskType', text: 'Be brief.' }], hash: run.instructionsHash },
      });
      expect((await runner.post(`/runs/${run.id}:succeed`)).task).toMatchObject({
        status: 'todo',
        verification: { status: 'failed' },
      });
      const second = await runner.begin(child);
      await runner.post('/artifacts', { type: 'log', name: 'l', runId: second.run.id });
      expect((await runner.post(`/runs/${second.run.id}:succeed`)).task.status).toBe('done');
    });

    it('are cancelled at once, while the run keeps its claim to save its work', async () => {
      const { operator, runner, task, read, offered } = await start();
      const doomed = await task();
      const { run, claim } = await runner.begin(doomed);
      expect(await runner.tries(`/ext/tasks/${doomed.id}:cancel`)).toBe('403 permission_denied');
      expect((await operator.post(`/ext/tasks/${doomed.id}:cancel`)).status).toBe('cancelled');
      expect((await runner.get(`/runs/${run.id}`)).cancelRequestedAt).not.toBeNull();
      expect(await runner.tries(`/runs/${run.id}/checkpoints`, { kind: 'wip' })).toBe('201');
      expect(await runner.tries(`/runs/${run.id}:succeed`)).toBe('422 task_cancelled');
      const early = await operator.send('POST', `/ext/tasks/${doomed.id}:retry`, {});
      expect(early.outcome).toBe('409 task_claimed');
      expect(early.body.error.message).toContain('is cancelled, but its run is still saving its work');
      await runner.post(`/runs/${run.id}:cancel`);
      await runner.post(`/claims/${claim.id}:release`);
      expect([(await read(doomed)).status, await offered()]).toEqual(['cancelled', []]);
      await operator.post(`/ext/tasks/${doomed.id}:retry`, { comment: 'Go on.' });
      expect(await offered()).toEqual(['A task']);
      expect(await runner.items(`/tasks/${doomed.id}/comments`)).toMatchObject([{ body: 'Go on.' }]);
    });

    it('are reserved for exec, and reopened from any state', async () => {
      const { operator, runner, exec, task, offered } = await start();
      const reserve = { publicId: 'FIX', title: 'Fix' };
      expect(await runner.tries('/ext/tasks:reserve', reserve)).toBe('403 permission_denied');
      const fix = await exec.post('/ext/tasks:reserve', {
        ...reserve,
        description: 'Kept',
        customFields: { a: 1 },
      });
      expect(await offered()).toEqual([]);
      expect(await runner.tries('/tasks/FIX:claim', { sessionId: (await runner.session()).id })).toBe(
        '403 not_eligible',
      );
      expect(await operator.tries('/ext/tasks/FIX:retry')).toBe('409 task_reserved');
      await exec.post(`/runs/${(await exec.begin(fix)).run.id}:succeed`);
      expect(await exec.post('/ext/tasks:reserve', { ...reserve, customFields: { b: 2 } })).toMatchObject({
        id: fix.id,
        status: 'todo',
        completedAt: null,
        description: 'Kept',
        customFields: { a: 1, b: 2 },
      });
      await exec.begin(fix);
      expect(await exec.tries('/ext/tasks:reserve', reserve)).toBe('409 task_already_claimed');
      await exec.post('/ext/tasks:reserve', { ...reserve, takeOver: true });
      expect((await exec.begin(fix)).run.attempt).toBe(3);

      const others = await task();
      await runner.begin(others);
      expect(
        await exec.tries('/ext/tasks:reserve', { publicId: others.publicId, title: 't', takeOver: true }),
      ).toBe('409 task_already_claimed');
    });
  });
