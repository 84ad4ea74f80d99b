import { Controller, Query } from '@nestjs/common';
import type { EventPage, EventQuery } from '../../protocol/events.js';
import { Int, Optional, Text, Texts, Uuid } from '../http/fields.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { Paging } from '../http/shapes.js';
import { limitOf } from '../store/paging.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { eventCursor, eventSequence, newestSequence, readEvents } from './event-log.js';

class EventsFilter extends Paging implements EventQuery {
  @Optional() @Int() tail?: number;
  @Optional() @Texts(50, 100) types?: string[];
  @Optional() @Text(100) entityType?: string;
  @Optional() @Uuid() entityId?: string;
  @Optional() @Uuid() workspaceId?: string;
  @Optional() @Uuid() actorId?: string;
}

@Controller()
export class EventsController {
  @Route('GET /api/v1/events', { needs: 'events.read', summary: 'List events, oldest first' })
  async list(@InUnitOfWork() work: UnitOfWork, @Query() filter: EventsFilter): Promise<EventPage> {
    const after = filter.cursor === undefined ? 0 : eventSequence(filter.cursor);
    const limit = limitOf({ limit: filter.tail ?? filter.limit });
    const fromEnd = filter.tail !== undefined;
    const upTo = await newestSequence(work);
    const found = await readEvents(
      work,
      { after, upTo, limit: fromEnd ? limit : limit + 1, fromEnd },
      filter,
    );
    const last = found.length > limit ? found[limit - 1] : undefined;
    return {
      items: found.slice(0, limit),
      nextCursor: last?.cursor ?? eventCursor(Math.max(after, upTo)),
      prevCursor: null,
      hasMore: last !== undefined,
    };
  }
}
