import type { Turn } from '../api/turn.js';
import type { Inbox } from '../briefing/inbox.js';
import type { Remark } from '../briefing/remarks.js';
import { newMessagesSection } from '../prompt/feedback-sections.js';
import type { TurnRecord } from '../trace/turn-record.js';

/** Brings one turn what people say: in its prompt, or to an adapter that listens. */
export class TurnMessages {
  /** They are fixed here, since more can arrive before the prompt is written. */
  readonly earlier: readonly Remark[];
  readonly unread: readonly Remark[];
  private readonly prompted: readonly Remark[];

  constructor(
    private readonly inbox: Inbox,
    private readonly record: TurnRecord,
  ) {
    this.prompted = inbox.all;
    this.unread = inbox.unread;
    this.earlier = inbox.arrivals.filter((remark) => inbox.wasDelivered(remark));
    for (const { body } of this.unread) record.message(body, 'user');
  }

  /** Call it when the agent shows that it has its prompt. One that could not start has been told nothing. */
  promptWasRead(): void {
    this.inbox.deliver(this.prompted);
  }

  /** What a plugin gets, until `signal` aborts. An adapter that is started over is offered each message again. */
  forPlugin(signal: AbortSignal): Turn['onMessage'] {
    return (listener) => {
      if (signal.aborted) return;
      const offer = (remark: Remark): void => {
        const message = { text: newMessagesSection([remark]), delivered: () => this.confirm(remark, signal) };
        // A listener that fails has delivered nothing, so the message gets a turn of its own.
        void Promise.resolve(message)
          .then(listener)
          .catch(() => undefined);
      };
      this.inbox.arrivals.filter((remark) => !this.prompted.includes(remark)).forEach(offer);
      this.inbox.on('arrived', offer);
      signal.addEventListener('abort', () => this.inbox.off('arrived', offer));
    };
  }

  private confirm(remark: Remark, signal: AbortSignal): void {
    if (signal.aborted || this.inbox.wasDelivered(remark)) return;
    this.record.message(remark.body, 'user');
    this.inbox.deliver([...this.prompted, remark]);
  }
}
