import { EventStream, type Watch } from '../event-stream.js';
import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import type { EventPage, EventQuery } from '../protocol/events.js';

export class EventsApi {
  constructor(private readonly api: ApiCaller) {}

  async list(query: EventQuery = {}, options?: CallOptions): Promise<EventPage> {
    return this.api.get('/events', query, options);
  }

  /** Follows the event stream until `close()`. It never fails: without a stream, the caller's polling goes on alone. */
  watch(watch: Watch): EventStream {
    return new EventStream(this.api, watch);
  }
}
