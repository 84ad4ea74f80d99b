import { Module } from '@nestjs/common';
import { OutboxModule } from '../outbox/outbox.module.js';
import { NoticeWriter } from './notice-writer.js';
import { Notifier } from './notifier.js';
import { StoppageWatch } from './stoppage-watch.js';

@Module({ imports: [OutboxModule], providers: [NoticeWriter, Notifier, StoppageWatch] })
export class NotificationsModule {}
