import { Injectable } from '@nestjs/common';
import {
  directivesIn,
  oldestFirst,
  readComments,
  readControlMessages,
  type Remark,
} from '../../adapter/briefing/remarks.js';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { CallOptions } from '../../control-plane/http/api-caller.js';
import { DELIVERED, isDirective, isForAgent } from '../../protocol/steering.js';
import { acknowledgeInOrder, type Resolution } from './acknowledgements.js';
import type { Attempt } from './attempt.js';
import { RunPosts } from './run-posts.js';

const APPLIED: Resolution = { status: 'applied', safeBoundary: 'agent_input' };
const NO_AGENT: Resolution = {
  status: 'rejected',
  reason: 'A skill does this task, and there is no agent to tell.',
};
/** Finished work waits no longer for a server that cannot say whether anyone has spoken. */
const RETRY_SECONDS = 30;

/** Brings a run what people say to it, as comments or as control messages, and tells them when the agent has it. */
@Injectable()
export class Steering {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly posts: RunPosts,
    private readonly log: Log,
  ) {}

  /** Reports each delivery from now on, one after the other. */
  open(attempt: Attempt): void {
    let reported = Promise.resolve();
    attempt.inbox.on('delivered', (remarks) => {
      reported = reported.then(() => this.report(attempt, remarks));
      attempt.pending.push(reported);
    });
  }

  /** Puts what is new into the run's inbox. It never rejects, and the next look finds what a failed one missed. */
  async look(attempt: Attempt, retry: CallOptions['retry'] = false): Promise<void> {
    const { task, run, lease, type, inbox } = attempt;
    const options = { signal: lease.signal, retry };
    const orNone = (error: unknown): [] => {
      if (!lease.signal.aborted)
        this.log[retry ? 'warn' : 'debug']('New messages could not be read', { reason: messageOf(error) });
      return [];
    };
    if (type.execution) {
      await acknowledgeInOrder(this.client, attempt, (message) =>
        isDirective(message) ? NO_AGENT : null,
      ).catch(orNone);
      return;
    }
    const [comments, messages] = await Promise.all([
      readComments(this.client, task.id, options).catch(orNone),
      readControlMessages(this.client, run.id, options).catch(orNone),
    ]);
    const open = messages.filter(({ status }) => status === 'accepted');
    inbox.add(
      oldestFirst([...comments.filter((comment) => isForAgent(comment, run)), ...directivesIn(open)]),
    );
  }

  /** Whether something has been said, up to this moment, that the agent has not been given. */
  async hasUnread(attempt: Attempt): Promise<boolean> {
    await this.look(attempt, RETRY_SECONDS);
    return attempt.inbox.unread.length > 0;
  }

  /**
   * The same, once the run's last `posts` are through. The built-in server looks again as the run succeeds, so there
   * the two go side by side.
   */
  async hasUnreadAfter(attempt: Attempt, posts: Promise<void>): Promise<boolean> {
    if (!this.client.isBuiltIn()) await posts;
    return (await Promise.all([this.hasUnread(attempt), posts]))[0];
  }

  private async report(attempt: Attempt, remarks: readonly Remark[]): Promise<void> {
    const { run, lease, inbox } = attempt;
    const checkpoint = { kind: DELIVERED, data: { ids: remarks.map(({ id }) => id) } };
    await this.posts.optional(
      attempt,
      'delivery',
      this.client.runs.checkpoint(run.id, checkpoint, { signal: lease.signal }),
    );
    if (!remarks.some((remark) => inbox.arrivals.includes(remark))) return;
    const acknowledging = acknowledgeInOrder(this.client, attempt, (message) =>
      directivesIn([message]).some((remark) => inbox.wasDelivered(remark)) ? APPLIED : null,
    );
    await this.posts.optional(attempt, 'acknowledgement', acknowledging);
  }
}
