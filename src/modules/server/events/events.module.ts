import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module.js';
import { EventFeed } from './event-feed.js';
import { EventSocket } from './event-socket.js';
import { EventsController } from './events.controller.js';

@Module({
  imports: [AccessModule],
  controllers: [EventsController],
  providers: [EventFeed, EventSocket],
  exports: [EventFeed],
})
export class EventsModule {}
