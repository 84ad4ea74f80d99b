import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { callerOf, type Start } from './harness.js';

export const requests = (start: Start) =>
  describe('every request', () => {
    it('needs a valid key, and the permission', async () => {
      const { server, runner } = await start();
      expect((await fetch(`${server.url}/api/v1/tasks`)).status).toBe(401);
      const refused = await callerOf(server.url, 'cp_wrong').send('GET', '/tasks', undefined, {
        'x-request-id': 'r1',
      });
      expect(refused.body).toEqual({
        error: { code: 'invalid_credentials', message: expect.any(String), details: {}, requestId: 'r1' },
      });
      expect((await runner.send('GET', '/approvals')).outcome).toBe('403 permission_denied');
      expect((await runner.send('GET', '/nothing')).outcome).toBe('404 not_found');
      expect((await runner.send('GET', '/runs/not-an-id')).outcome).toBe('404 not_found');
    });

    it('is refused for an unknown field, a wrong type, NUL, size or nesting', async () => {
      const { operator } = await start();
      const unknown = await operator.send('POST', '/tasks', { title: 't', colour: 'red' });
      expect(unknown.body.error.details.errors).toEqual([{ loc: 'body.colour', message: 'unknown field' }]);
      expect((await operator.send('GET', '/tasks?colour=red')).outcome).toBe('400 invalid_request');
      expect(await operator.tries('/sessions', { clientName: 'c', harness: { type: 'a', extra: 1 } })).toBe(
        '400 invalid_request',
      );
      for (const body of [
        {},
        { title: 7 },
        { title: ' ' },
        { title: 'x'.repeat(501) },
        [],
        '{"title":',
        { title: 't', acceptance: [null] },
      ]) {
        expect(await operator.tries('/tasks', body)).toBe('400 invalid_request');
      }
      expect(await operator.tries('/tasks', { title: 't', customFields: { a: 'a\0b' } })).toBe(
        '422 validation_error',
      );
      expect((await operator.send('GET', '/tasks?q=%00')).outcome).toBe('422 validation_error');
      expect(await operator.tries('/tasks', { title: 't', description: 'x'.repeat(1 << 20) })).toBe(
        '413 request_too_large',
      );
      expect(await operator.tries('/tasks', { title: 't', customFields: { a: 'x'.repeat(65_536) } })).toBe(
        '422 custom_fields_invalid',
      );
      const deep = `{"title":"t","origin":{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}}`;
      expect(await operator.tries('/tasks', deep)).toBe('422 validation_error');
      expect((await operator.send('GET', '/tasks?limit=201')).outcome).toBe('422 invalid_limit');
      expect((await operator.send('GET', '/tasks?cursor=x')).outcome).toBe('422 invalid_cursor');
      expect(await operator.items('/tasks')).toEqual([]);
    });

    it('keeps text as it was sent', async () => {
      const { operator, read } = await start();
      const title = `'); drop table tasks; -- 100% 😀 \ud800 Ärger $1 ?`;
      const customFields = JSON.parse('{"__proto__":{"a":1},"constructor":"c"}');
      const task = await read(await operator.post('/tasks', { title, customFields }));
      await operator.post('/tasks', { title: '1000 others' });
      expect(task.title).toBe(title);
      expect(JSON.stringify(task.customFields)).toBe(JSON.stringify(customFields));
      for (const q of ['100%', 'äRGER'])
        expect(await operator.items(`/tasks?q=${encodeURIComponent(q)}`)).toEqual([task]);
    });

    it('is done once for an idempotency key', async () => {
      const { operator, runner } = await start();
      const key = { 'idempotency-key': randomUUID() };
      expect((await operator.send('POST', '/tasks', { title: 't', typeKey: 'none' }, key)).status).toBe(422);
      const answers = await Promise.all(
        [1, 2, 3, 4].map(() => operator.send('POST', '/tasks', { title: 't' }, key)),
      );
      const [task, ...others] = await operator.items('/tasks');
      expect(others).toEqual([]);
      expect(answers.map(({ status, body }) => [status, body])).toEqual(Array(4).fill([201, task]));
      expect(answers.filter(({ headers }) => headers.get('idempotency-replayed') === 'true')).toHaveLength(3);
      expect((await operator.send('POST', '/tasks', { title: 'u' }, key)).outcome).toBe(
        '409 idempotency_key_reused',
      );
      expect((await runner.send('POST', '/tasks', { title: 't' }, key)).outcome).toBe(
        '409 idempotency_key_reused',
      );
    });
  });
