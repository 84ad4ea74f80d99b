import PQueue from 'p-queue';
import pTimeout from 'p-timeout';
import { hasCode, messageOf } from '../../errors/errors.js';
import type { Log } from '../../logging/log.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { ActionBody, CheckpointBody, FinishActionBody } from '../../protocol/runs.js';

const MOST_WAITING_ACTIONS = 1000;
const FLUSH_MS = 15_000;

export type FinishAction = (ending: FinishActionBody) => void;

/** Posts a turn's checkpoints and actions in order and in the background. No call waits, and none fails the turn. */
export class RunPoster {
  // Apart, so that the session's checkpoint, on which a resume depends, never waits behind actions.
  private readonly checkpoints = new PQueue({ concurrency: 1 });
  private readonly actions = new PQueue({ concurrency: 1 });
  private readonly ended = new AbortController();
  private readonly options = { signal: this.ended.signal };
  private readonly end = (): void => this.ended.abort();
  private actionsAllowed = true;
  private warned = false;

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly runId: string,
    private readonly lease: AbortSignal,
    private readonly log: Log,
  ) {
    lease.addEventListener('abort', this.end);
  }

  checkpoint(body: CheckpointBody): void {
    this.enqueue(this.checkpoints, () => this.client.runs.checkpoint(this.runId, body, this.options));
  }

  /** An action that is finished before its turn to be sent takes one request, not two. */
  openAction(body: ActionBody): FinishAction {
    if (this.actions.size >= MOST_WAITING_ACTIONS) return () => undefined;
    let ending: FinishActionBody | undefined;
    let openId: string | undefined;
    this.enqueue(this.actions, async () => {
      if (!this.actionsAllowed) return;
      const sent = { ...body, status: body.status ?? 'started', ...ending };
      const { id } = await this.client.runs.action(this.runId, sent, this.options);
      if (sent.status === 'started') openId = id;
    });
    return (finish) => {
      ending = finish;
      this.enqueue(this.actions, async () => {
        if (openId) await this.client.runs.finishAction(this.runId, openId, finish, this.options);
      });
    };
  }

  /** Waits a bounded time for what is still to be posted, and drops the rest. */
  async flush(): Promise<void> {
    const idle = Promise.all([this.checkpoints.onIdle(), this.actions.onIdle()]);
    await pTimeout(idle, { milliseconds: FLUSH_MS, message: false });
    this.lease.removeEventListener('abort', this.end);
    this.end();
  }

  private enqueue(queue: PQueue, post: () => Promise<unknown>): void {
    const stopped = (): boolean => this.lease.aborted || this.ended.signal.aborted;
    void queue.add(async () => {
      try {
        if (!stopped()) await post();
      } catch (error) {
        if (hasCode(error, 'stale_claim', 'run_not_active')) this.end();
        if (hasCode(error, 'budget_exceeded', 'run_cancel_requested')) this.actionsAllowed = false;
        else if (!stopped()) this.warnOnce(error);
      }
    });
  }

  private warnOnce(error: unknown): void {
    if (!this.warned)
      this.log.warn("A part of the turn's trace could not be posted", { cause: messageOf(error) });
    this.warned = true;
  }
}
