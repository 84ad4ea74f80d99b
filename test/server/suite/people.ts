import { describe, expect, it } from 'vitest';
import { ConsoleModule } from '../../../src/modules/server/console/console.module.js';
import { Retention } from '../../../src/modules/server/upkeep/retention.js';
import { listen } from './events.js';
import { callerOf, type Harness, type Start, twinOf } from './harness.js';

export async function addPerson({ operator, server }: Harness, name: string, role?: string) {
  const added = await operator.post('/ext/users', { name, role });
  return { ...added, ...callerOf(server.url, added.apiKey) };
}

export function people(start: Start) {
  describe('people', () => {
    it("put their names on comments, the merge's message, the log and a trail that outlives the events", async () => {
      const harness = await start();
      const { operator, runner, server, handIn, advance } = harness;
      const [author, reviewer] = [
        await addPerson(harness, 'Author'),
        await addPerson(harness, 'Zoë O’Reviewer'),
      ];
      expect(await reviewer.get('/ext/me')).toMatchObject({ name: 'Zoë O’Reviewer', role: 'member' });
      const task = await author.post('/tasks', {
        title: 'Fix\n\nReviewed-by: Nobody',
        typeKey: 'coding-task',
      });
      await author.post(`/ext/tasks/${task.id}:cancel`);
      await author.post(`/ext/tasks/${task.id}:retry`);
      await handIn(task);
      const [approval] = await reviewer.items('/approvals?status=pending');
      await reviewer.post(`/approvals/${approval.id}:approve`, { comment: 'Good' });

      expect((await runner.items(`/tasks/${task.id}/comments`))[0].author.displayName).toBe('Zoë O’Reviewer');
      const [call] = await server.database.view().invocations.all({});
      expect(call.inputs.message).toBe(
        'Merge TASK-000001: Fix Reviewed-by: Nobody\n\nReviewed-by: Zoë O’Reviewer',
      );
      const logged = (message) =>
        server.logged.map((line) => JSON.parse(line)).filter(({ msg }) => msg === message);
      expect(logged('A review was decided')).toMatchObject([
        { actor: 'Zoë O’Reviewer', subject: 'TASK-000001' },
      ]);
      expect(logged('A key was issued')).toContainEqual(expect.objectContaining({ subject: 'Author' }));
      expect(server.logged.join()).not.toContain(author.apiKey);

      await operator.post('/ext/users/author:remove');
      await operator.post(`/ext/tasks/${task.id}:cancel`);
      await advance(91 * 24 * 3600);
      await server.app.get(Retention).sweep();
      expect(await operator.items('/events?types=approval.approved')).toEqual([]);
      const trail = async (query) =>
        (await operator.items(`/ext/audit?${query}`)).map(({ actor, action }) => `${actor} ${action}`);
      expect(await trail('task=TASK-000001')).toEqual([
        'Operator task.cancelled',
        'Zoë O’Reviewer approval.approved',
        'Author task.retried',
        'Author task.cancelled',
        'Author task.created',
      ]);
      expect(await trail('user=author')).toHaveLength(3);
      expect(await trail('user=Operator')).toEqual(
        ['task.cancelled', 'user.removed', 'user.added', 'user.added'].map((what) => `Operator ${what}`),
      );
    });

    it('lose their key, links, sessions and streams on every server when they are removed', async () => {
      const imports = [ConsoleModule.forRoot({ forges: [] })];
      const first = await start({ imports });
      const { server } = await twinOf(first, (options) => start({ ...options, imports }));
      const person = await addPerson(first, 'Leaver', 'viewer');
      const call = (method, path, headers) => fetch(`${server.url}/api/ext/${path}`, { method, headers });
      const trade = (link) =>
        call('POST', 'console/sessions', { 'x-console-ticket': link.split('/').at(-1) });
      const browser = { 'x-console-session': ((await (await trade(person.link)).json()) as any).session };
      expect(await (await call('GET', 'me', browser)).json()).toMatchObject({
        name: 'Leaver',
        role: 'viewer',
      });
      expect((await call('POST', 'users', browser)).status).toBe(403);
      expect((await person.send('POST', '/tasks', { title: 't' })).body.error.message).toContain('Your role');
      const { link } = await person.post('/ext/console/links');
      const stream = listen(server, '', person.apiKey);
      await expect.poll(() => stream.events.length).toBeGreaterThan(0);

      await first.operator.post(`/ext/users/${person.user.id}:remove`);
      expect((await call('GET', 'me', browser)).status).toBe(401);
      expect((await trade(link)).status).toBe(401);
      expect((await person.send('GET', '/tasks')).status).toBe(401);
      expect(await stream.closed).toBe(4401);
      expect((await addPerson(first, 'Leaver')).user.id).not.toBe(person.user.id);
    });

    it('have names that are theirs alone, and reviews that are', async () => {
      const harness = await start();
      const { operator, task, handIn } = harness;
      const [named, other] = [await addPerson(harness, 'First Member'), await addPerson(harness, 'Second')];
      for (const name of [' first  MEMBER', 'operator', 'Control Plane'])
        expect(await operator.tries('/ext/users', { name })).toBe('409 name_taken');
      for (const name of ['', ' ', 'a\nb', '<b>', 'a'.repeat(65)])
        expect(await operator.tries('/ext/users', { name })).toBe('400 invalid_request');
      expect(await operator.tries('/ext/users/nobody:remove')).toBe('404 not_found');

      const check = { key: 'review', kind: 'human', description: '', spec: { approver: named.user.id } };
      await handIn(await task({ acceptance: [check] }));
      const [{ id }] = await operator.items('/approvals');
      expect(await other.tries(`/approvals/${id}:approve`)).toBe('403 permission_denied');
      expect(await named.tries(`/approvals/${id}:approve`)).toBe('200');
      const merge = { key: 'merge', kind: 'deterministic', description: '', spec: { skill: 'git.merge@1' } };
      expect(await named.tries('/tasks', { title: 't', acceptance: [merge] })).toBe(
        '403 skill_side_effect_not_authorized',
      );
    });
  });
}
