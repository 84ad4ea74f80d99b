import { Injectable } from '@nestjs/common';
import { Log } from '../../../logging/log.js';
import { ControlPlaneClient } from '../../../control-plane/control-plane-client.js';
import { handOverComment } from '../../../protocol/daemon-comments.js';
import { acknowledgeInOrder } from '../acknowledgements.js';
import type { Attempt } from '../attempt.js';
import { HandOver } from '../hand-over.js';
import { RunEnd } from '../run-end.js';
import { RunPosts } from '../run-posts.js';

/** Ends a run that was asked to stop, or that a shutdown cut short. */
@Injectable()
export class Cancellation {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly posts: RunPosts,
    private readonly handOver: HandOver,
    private readonly end: RunEnd,
    private readonly log: Log,
  ) {}

  async close(attempt: Attempt, reason: string): Promise<void> {
    attempt.outcome = 'cancelled';
    if (reason === 'cancel_requested') {
      await this.posts.optional(attempt, 'acknowledgement', this.acknowledge(attempt));
      // Cancelling a run leaves its task in the queue, where a runner would pick it straight up again.
      const comment = handOverComment(
        reason,
        'Someone cancelled it. Retry the task to go on from its branch.',
      );
      if (!attempt.lease.signal.aborted) await this.handOver.toPerson(attempt, comment);
    }
    await this.end.report(attempt, { outcome: 'cancelled', reason });
    this.log.info('Run cancelled', { reason });
  }

  /** A directive that is superseded is still in the prompt of a later run. */
  private acknowledge(attempt: Attempt): Promise<void> {
    return acknowledgeInOrder(this.client, attempt, ({ operation }) =>
      operation.endsWith('_cancel')
        ? { status: 'applied', safeBoundary: 'agent_stopped' }
        : { status: 'superseded', reason: 'cancel_requested' },
    );
  }
}
