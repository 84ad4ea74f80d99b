import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Settings } from '../../config/settings.js';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { after } from '../clock.js';
import { type Delivery, OutboxWorker } from '../outbox/outbox-worker.js';
import { Outbox } from '../outbox/outbox.js';
import { Database } from '../store/database.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { type Channel, channelsOf } from './channels.js';
import { NoticeWriter } from './notice-writer.js';
import type { Notice } from './notice.js';
import { noticesIn } from './task-notices.js';

const TRIED_FOR_SECONDS = 3 * 24 * 3600;
/** A runner blocks a task first, and then says why. */
const CAUSE_SECONDS = 2;

/** Stores a notification with the change that causes it, and sends it from the outbox. */
@Injectable()
export class Notifier implements OnModuleInit {
  private readonly channels: ReadonlyMap<string, Channel>;

  constructor(
    settings: Settings,
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly worker: OutboxWorker,
    private readonly writer: NoticeWriter,
    private readonly log: Log,
  ) {
    this.channels = channelsOf(settings);
  }

  get isOn(): boolean {
    return this.channels.size > 0;
  }

  onModuleInit(): void {
    if (!this.isOn) return;
    for (const [kind, channel] of this.channels)
      this.worker.handle<Notice>(kind, (notice, delivery) => this.send(channel, notice, delivery));
    this.database.beforeCommit(async (uow) => {
      for (const notice of await noticesIn(uow)) await this.tell(uow, notice);
    });
  }

  async tell(uow: UnitOfWork, notice: Notice): Promise<void> {
    const delaySeconds = notice.event === 'task.blocked' ? CAUSE_SECONDS : 0;
    for (const kind of this.channels.keys())
      await this.outbox.add(uow, { kind, payload: notice, delaySeconds, inOrder: true });
  }

  private async send(channel: Channel, notice: Notice, delivery: Delivery): Promise<void> {
    try {
      await channel(await this.writer.write(notice, delivery), delivery.signal);
    } catch (error) {
      const isStale = after(delivery.createdAt, TRIED_FOR_SECONDS) < this.database.view().now;
      if (!isStale || delivery.failures === 0) throw error;
      this.log.error('A notification was given up', { event: notice.event, cause: messageOf(error) });
    }
  }
}
