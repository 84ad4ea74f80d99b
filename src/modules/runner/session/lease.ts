import { ControlPlaneError } from '../../control-plane/errors.js';
import { LeaseKeeper } from '../../control-plane/lease-keeper.js';
import { RunStop } from '../run/run-stop.js';

/** Shares of a lease's life. It counts as lost well before the server may give the task to another runner. */
const RENEW_AFTER = 0.2;
const LOST_AFTER = 0.6;

type Heartbeat = (signal: AbortSignal) => Promise<unknown>;

/** The lease of a session or a claim. It is lost with a `RunStop`. A claim lasts only as long as its `session`. */
export class Lease extends LeaseKeeper {
  constructor(heartbeat: Heartbeat, seconds: number, session?: Lease) {
    const term = { renewAfter: seconds * RENEW_AFTER * 1000, lostAfter: seconds * LOST_AFTER * 1000 };
    const lapse = (): RunStop => new RunStop('lease_lost');
    super(term, {
      heartbeat: (signal) => heartbeat(signal).then(() => term),
      refusal: (error) => RunStop.fromRefusal(error) ?? (isFinal(error) ? lapse() : null),
      lapse,
    });
    const follow = (): void => this.lose(lapse());
    this.signal.addEventListener('abort', () => session?.signal.removeEventListener('abort', follow));
    if (session?.signal.aborted) follow();
    else session?.signal.addEventListener('abort', follow);
  }

  end(): void {
    this.lose(new RunStop('run_ended'));
  }
}

/** A fault of the server's own, such as a database that restarts, says nothing about the lease. */
function isFinal(error: unknown): boolean {
  return error instanceof ControlPlaneError && !error.transient && error.status >= 400 && error.status < 500;
}
