import { Get, Query } from '@nestjs/common';
import type { EventPage, EventQuery } from '../../protocol/events.js';
import { Int, List, Optional, Text, Uuid } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { Paging } from '../http/paging-query.js';
import { Uow } from '../http/transaction.interceptor.js';
import { limitOf } from '../store/paging.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { eventCursor, eventSequence, newestSequence, readEvents } from './event-log.js';

class EventsFilter extends Paging implements EventQuery {
  @Optional() @Int() tail?: number;
  @Optional() @List(Text(100), 50) types?: string[];
  @Optional() @Text(100) entityType?: string;
  @Optional() @Uuid() entityId?: string;
  @Optional() @Uuid() workspaceId?: string;
  @Optional() @Uuid() actorId?: string;
}

@ApiController('api/v1')
export class EventsController {
  /** List events, oldest first. */
  @Get('events')
  @Needs('events.read')
  async list(@Uow() uow: UnitOfWork, @Query() filter: EventsFilter): Promise<EventPage> {
    const after = filter.cursor === undefined ? 0 : eventSequence(filter.cursor);
    const limit = limitOf({ limit: filter.tail ?? filter.limit });
    const fromEnd = filter.tail !== undefined;
    const upTo = await newestSequence(uow);
    const found = await readEvents(uow, { after, upTo, limit: fromEnd ? limit : limit + 1, fromEnd }, filter);
    const last = found.length > limit ? found[limit - 1] : undefined;
    return {
      items: found.slice(0, limit),
      nextCursor: last?.cursor ?? eventCursor(Math.max(after, upTo)),
      prevCursor: null,
      hasMore: last !== undefined,
    };
  }
}
