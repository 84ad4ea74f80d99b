import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { StoppageWatch } from '../../../src/modules/server/notifications/stoppage-watch.js';
import { OutboxWorker } from '../../../src/modules/server/outbox/outbox-worker.js';
import { type Harness, type NewDatabase, startHarness, twinOf } from './harness.js';
import { connect } from './repositories.js';

const SECRET = 'signing-secret-of-the-test';

async function startChat() {
  const chat = { status: 200, refused: 0, posts: [] as any[], url: '' };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const signed =
      request.headers['x-signature-256'] ===
      `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`;
    if (chat.status === 200) chat.posts.push({ ...JSON.parse(body), signed });
    else chat.refused++;
    response.writeHead(chat.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  chat.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hooks/private-part-of-the-address`;
  return chat;
}

export function notifications(newDatabase: NewDatabase) {
  async function setUp(more = {}) {
    const chat = await startChat();
    const env = {
      ...(await newDatabase()),
      CONTROL_PLANE_NOTIFY_URL: chat.url,
      CONTROL_PLANE_NOTIFY_SECRET: SECRET,
      CONTROL_PLANE_PUBLIC_URL: 'https://agents.example',
      ...more,
    };
    const first = await startHarness(newDatabase, { env });
    const another = () => startHarness(newDatabase, { env, folder: first.server.folder });
    /** All that the servers have to tell by now. */
    const told = async (...servers: Harness[]) => {
      const { sql } = servers[0].server.database.view();
      const unsent = async () => {
        await Promise.all(servers.map(({ server }) => server.app.get(OutboxWorker).sendDue()));
        return sql.selectFrom('outbox').selectAll().execute();
      };
      await expect.poll(unsent).toEqual([]);
      return chat.posts.splice(0);
    };
    return { chat, first, another, told };
  }

  describe('people are told', () => {
    it('once that a task needs them or has ended, in text that is redacted and pings nobody', async () => {
      const { first, another, told } = await setUp();
      const second = await twinOf(first, another);
      const { operator, runner, task, handIn, server } = first;
      const title = `<!channel> @here [a](b) & ${server.keys.runner}\nmore`;
      const reviewed = await task({ title, typeKey: 'coding-task' });
      await handIn(reviewed);
      const [review, ...rest] = await told(first, second);
      expect(rest).toEqual([]);
      expect(review).toMatchObject({ event: 'task.review', signed: true, task: { publicId: 'TASK-000001' } });
      expect(review.text.split('\n')).toEqual([
        'TASK-000001 waits for a review.',
        expect.stringMatching(/^&lt;!channel&gt; @\u200bhere \[a\]\u200b\(b\) &amp; \S+ more$/),
        'https://agents.example/#/tasks/TASK-000001',
      ]);
      expect(JSON.stringify(review)).not.toContain(server.keys.runner);

      await operator.post('/ext/tasks', { title: 'Next', after: [reviewed.id] });
      await second.operator.post(`/ext/tasks/${reviewed.id}:cancel`);
      await handIn(await task());
      const stuck = await task();
      const { fence } = await runner.begin(stuck);
      await runner.patch(stuck, { status: 'blocked', ...fence });
      await runner.post(`/tasks/${stuck.id}/comments`, { body: 'The base is missing.' });
      for (const { advance } of [first, second]) await advance(3);
      expect(
        (await told(first, second)).map(({ text }) => text.split('\n').slice(0, -1).toSpliced(1, 1)),
      ).toEqual([
        ['TASK-000001 was cancelled by Operator. That holds up TASK-000002.'],
        ['TASK-000003 is done.'],
        ['TASK-000004 is blocked, and needs a person.', 'The base is missing.'],
      ]);
    });

    it('after a restart what could not be sent before it', async () => {
      const { chat, first, another, told } = await setUp();
      chat.status = 503;
      await first.handIn(await first.task());
      await expect.poll(() => first.server.logged.join()).toContain('answered a notification with 503');
      await first.server.close();
      expect(first.server.logged.join()).not.toContain('private-part');
      chat.status = 200;
      const again = await another();
      await again.advance(60);
      expect(await told(again)).toMatchObject([{ event: 'task.done' }]);
    });

    it("that one repository has no runner, though an older task's has", async () => {
      const { first, told } = await setUp({});
      const { runner, task, advance, server } = first;
      await connect(runner, ['api']);
      const leaving = await connect(runner, ['web']);
      await task({ customFields: { repository: 'api' } });
      const { publicId } = await task({ customFields: { repository: 'web' } });
      await runner.post(`/sessions/${leaving}:close`);
      for (let look = 0; look < 6; look++) {
        await server.app.get(StoppageWatch).look();
        await advance(15);
      }
      expect(await told(first)).toMatchObject([{ event: 'work.no_runner', task: { publicId } }]);
    });

    it('once for each reason that work has stopped', async () => {
      const { first, another, told } = await setUp({ CONTROL_PLANE_BUDGET_DAY_USD: '1' });
      const servers = [...new Set([first, await twinOf(first, another)])];
      const { runner, task } = first;
      const lookAfter = async (...steps: number[]) => {
        for (const seconds of steps) {
          for (const { advance } of servers) await advance(seconds);
          await Promise.all(servers.map(({ server }) => server.app.get(StoppageWatch).look()));
        }
        return (await told(...servers)).map(({ event }) => event);
      };
      await task({ startDate: '2999-01-01' });
      expect(await lookAfter(0, 15, 15, 15, 15, 15)).toEqual([]);
      const queued = await task();
      expect(await lookAfter(0, 15)).toEqual([]);
      expect(await lookAfter(15, 15, 15, 15, 15)).toEqual(['work.no_runner']);

      const { sessionId, run } = await runner.begin(queued);
      const adapter = {
        ready: false,
        cause: 'The adapter is paused.',
        details: { adapter: 'codex', paused: 'quota' },
      };
      await runner.send('PUT', `/ext/runners/${sessionId}`, { ready: false, checks: { adapter } });
      expect(await lookAfter(0, 5)).toEqual(['work.adapter_paused']);
      await runner.post(`/runs/${run.id}:succeed`, {
        output: { usage: { costUsd: 2 } },
        completeTask: false,
      });
      expect(await lookAfter(5, 5)).toEqual(['work.budget_spent']);
    });
  });
}
