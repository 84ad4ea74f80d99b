import { describe, expect, it, vi } from 'vitest';
import { storedMetrics } from '../../../src/modules/server/metrics/stored-metrics.js';
import { OutboxWorker } from '../../../src/modules/server/outbox/outbox-worker.js';
import { Outbox } from '../../../src/modules/server/outbox/outbox.js';
import { startServer } from '../../support/server.js';

async function start(folder?: string) {
  const server = await startServer({ folder });
  const [outbox, worker] = [server.app.get(Outbox), server.app.get(OutboxWorker)];
  const add = (message) => server.database.transact((uow) => outbox.add(uow, { kind: 'mail', ...message }));
  const counts = async () =>
    (await storedMetrics(server.database.view()))
      .find(({ name }) => name === 'cpa_outbox_messages')!
      .values.map(({ labels, value }) => [labels.state, value]);
  return { ...server, outbox, worker, add, counts };
}

describe('the outbox', () => {
  it('sends what was committed, in order, and nothing of a transaction that failed', async () => {
    const { database, outbox, worker, add, counts } = await start();
    const sent = [];
    await add({ payload: { n: 1 } });
    const failing = database.transact(async (uow) => {
      await outbox.add(uow, { kind: 'mail', payload: { n: 2 } });
      throw new Error('undone');
    });
    await expect(failing).rejects.toThrow('undone');
    await add({ payload: { n: 3 } });
    expect(await counts()).toEqual([['waiting', 2]]);
    worker.handle('mail', async ({ n }) => void sent.push(n));
    await worker.sendDue();
    expect([sent, await counts()]).toEqual([[1, 3], []]);
  });

  it('keeps a message that must be in order behind a delayed one', async () => {
    const { worker, add, advance } = await start();
    const sent = [];
    await add({ payload: { n: 1 }, delaySeconds: 600 });
    await add({ payload: { n: 2 }, inOrder: true });
    await add({ payload: { n: 3 } });
    worker.handle('mail', async ({ n }) => void sent.push(n));
    await expect.poll(() => sent).toEqual([3]);
    await advance(601);
    await expect.poll(() => sent).toEqual([3, 1, 2]);
  });

  it('tries a failed message again after a restart, and not before its time', async () => {
    const first = await start();
    const retryAt = new Date(Date.now() + 600_000);
    first.worker.handle('mail', () => Promise.reject(Object.assign(new Error('down'), { retryAt })));
    await first.add({ payload: {} });
    await vi.waitFor(async () => expect(await first.counts()).toEqual([['failing', 1]]));
    await first.close();

    const second = await start(first.folder);
    const failures = [];
    second.worker.handle('mail', async (_payload, delivery) => void failures.push(delivery.failures));
    await second.advance(500);
    await second.worker.sendDue();
    expect(failures).toEqual([]);
    await second.advance(101);
    await vi.waitFor(() => expect(failures).toEqual([1]), 5000);
  });

  it('merges messages with one key, and sends again one that was replaced on its way', async () => {
    const { worker, add } = await start();
    const sent = [];
    await add({ key: 'a', payload: { n: 1 } });
    await add({ key: 'a', payload: { n: 2 } });
    worker.handle('mail', async ({ n }) => {
      if (sent.push(n) === 1) await add({ key: 'a', payload: { n: 3 } });
    });
    await worker.sendDue();
    expect(sent).toEqual([2, 3]);
  });

  it('is sent by one server at a time, and by another once that one has stalled', async () => {
    const one = await start();
    const other = await start(one.folder);
    const sent = [];
    let resume;
    one.worker.handle('mail', async (_payload, { confirm }) => {
      await new Promise((resolve) => (resume = resolve));
      await confirm();
      sent.push('one');
    });
    await one.add({ payload: {} });
    await vi.waitFor(() => expect(resume).toBeDefined());
    other.worker.handle('mail', async () => void sent.push('other'));
    await other.worker.sendDue();
    expect(sent).toEqual([]);
    await other.advance(60);
    await vi.waitFor(() => expect(sent).toEqual(['other']), 5000);
    resume();
    await one.worker.sendDue();
    expect(sent).toEqual(['other']);
  });
});
