import { EventStream, type Watch } from '../event-stream.js';
import type { ApiCaller } from '../http/api-caller.js';

export class EventsApi {
  constructor(private readonly api: ApiCaller) {}

  /** Follows the event stream until `close()`. It never fails: without a stream, the caller's polling goes on alone. */
  watch(watch: Watch): EventStream {
    return new EventStream(this.api, watch);
  }
}
