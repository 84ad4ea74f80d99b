import { once } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { Retention } from '../../../src/modules/server/upkeep/retention.js';
import type { TestServer } from '../../support/server.js';
import type { Start } from './harness.js';

const DAY = 24 * 3600;

export function listen({ url, keys }: TestServer, query: string, key = keys.runner) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/api/v1/events/ws${query}`, {
    headers: { authorization: `Bearer ${key}` },
  });
  const events: any[] = [];
  socket.on('message', (frame) => events.push(JSON.parse(String(frame))));
  onTestFinished(() => socket.terminate());
  return { events, closed: once(socket, 'close').then(([code]) => code) };
}

export const events = (start: Start) =>
  describe('events', () => {
    it('are listed in order, from a cursor and by filter', async () => {
      const { runner, task, handIn } = await start();
      await task();
      const { eventCursor } = await runner.get('/harness/context');
      const { run } = await handIn(await task());
      const types = async (query: string) =>
        (await runner.items(`/events?${query}`)).map(({ type }: any) => type);
      expect(await types(`cursor=${eventCursor}&types=task.&types=claim.`)).toEqual([
        'task.created',
        'claim.acquired',
        'claim.released',
        'task.completed',
      ]);
      expect(await types(`entityId=${run.id}`)).toEqual(['run.started', 'run.succeeded']);
      expect(await types('tail=2')).toEqual(['claim.released', 'task.completed']);
      expect(await runner.get('/events?limit=1')).toMatchObject({ hasMore: true, nextCursor: eventCursor });
    });

    it('are streamed with none missed, from every server on the database', async () => {
      const first = await start();
      const second = await start({ folder: first.server.folder, env: first.env });
      await first.task();
      const stream = listen(first.server, '?types=task.created');
      await Promise.all(Array.from({ length: 30 }, (_, place) => (place % 2 ? first : second).task()));
      await second.task();
      await expect.poll(() => stream.events.length).toBe(32);
      expect(new Set(stream.events.map(({ payload }) => payload.publicId)).size).toBe(32);
      expect(await listen(first.server, '', 'wrong').closed).toBe(4401);
      expect(await listen(first.server, '?after=nonsense').closed).toBe(4400);
    });

    it('are deleted when old, like transcripts, idempotency keys and unused uploads', async () => {
      const { server, operator, runner, task, advance } = await start();
      const purge = async (days: number) => {
        await advance(days * DAY);
        await server.app.get(Retention).sweep();
      };
      const create = () => runner.send('POST', '/tasks', { title: 't' }, { 'idempotency-key': 'k' });
      const upload = async () => (await runner.send('PUT', '/artifact-contents', 'true')).body.contentRef;
      const first = await create();
      const kept = await runner.post('/artifacts', { type: 'file', name: 'n', contentRef: await upload() });
      await upload();
      for (const type of ['transcript', 'report'])
        await runner.post('/artifacts', { type, name: 'n', content: { a: 1 } });
      await purge(0.9);
      expect((await create()).body.id).toBe(first.body.id);
      await purge(88);
      expect((await create()).body.id).not.toBe(first.body.id);
      expect(await runner.items('/artifacts?type=transcript')).toMatchObject([{ content: { a: 1 } }]);
      for (const { id } of await runner.items('/tasks')) await operator.post(`/ext/tasks/${id}:cancel`);
      await purge(2);
      expect(await runner.items('/events?types=artifact.')).toEqual([]);
      await purge(90);
      expect(await runner.items('/events')).toHaveLength(1);
      expect(await runner.items('/artifacts?limit=2')).toMatchObject([
        { content: { a: 1 } },
        { content: null, contentState: 'purged' },
      ]);
      expect(await runner.get(`/artifacts/${kept.id}/content`)).toBe(true);
      expect(await server.database.engine.sql.selectFrom('uploadChunks').selectAll().execute()).toHaveLength(
        1,
      );

      const { eventCursor } = await runner.get('/harness/context');
      await purge(100);
      await task();
      expect(await runner.items(`/events?cursor=${eventCursor}`)).toMatchObject([{ type: 'task.created' }]);
    });
  });
