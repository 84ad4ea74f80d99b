import { Module } from '@nestjs/common';
import { OutboxWorker } from './outbox-worker.js';
import { Outbox } from './outbox.js';

@Module({ providers: [Outbox, OutboxWorker], exports: [Outbox, OutboxWorker] })
export class OutboxModule {}
