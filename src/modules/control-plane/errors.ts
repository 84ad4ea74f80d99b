import { CodedError } from '../errors/errors.js';
import type { JsonObject } from '../protocol/common.js';

interface Failure {
  /** 0 when no answer came. */
  readonly status: number;
  readonly code: string;
  readonly message: string;
  readonly details?: JsonObject;
  readonly transient?: boolean;
  readonly requestId?: string;
}

/** A refusal by the Control Plane or IAM, or a failure to reach them (`unreachable`, status 0). Branch on `code`. */
export class ControlPlaneError extends CodedError {
  readonly status: number;
  readonly details: JsonObject;
  /** Whether the same call may succeed later. */
  readonly transient: boolean;
  readonly requestId: string | null;

  constructor({ status, code, message, details = {}, transient = false, requestId }: Failure) {
    super(code, message);
    this.status = status;
    this.details = details;
    this.transient = transient;
    this.requestId = requestId ?? null;
  }
}

/** What the protocol tells a runner to do about an error. */
export type Reaction =
  /** Only this task cannot be claimed: try the next one. */
  | 'next_candidate'
  /** Open a new session. The old one's claims are lost. */
  | 'session_lost'
  /** Stop, and fail the run with this as its reason. */
  | 'lease_lost'
  | 'ownership_lost'
  /** The run has already ended. */
  | 'run_ended'
  | 'try_later'
  /** The credential or its permissions are wrong. */
  | 'misconfigured'
  | 'other';

const REACTIONS = new Map<string, Reaction>([
  ['not_eligible', 'next_candidate'],
  ['task_already_claimed', 'next_candidate'],
  ['task_not_ready', 'next_candidate'],
  ['day_budget_spent', 'next_candidate'],
  ['input_missing', 'next_candidate'],
  ['approval_required', 'next_candidate'],
  ['verification_pending', 'next_candidate'],
  ['task_not_claimable', 'next_candidate'],
  ['session_expired', 'session_lost'],
  ['session_not_active', 'session_lost'],
  ['claim_expired', 'lease_lost'],
  ['claim_not_active', 'lease_lost'],
  ['stale_claim', 'ownership_lost'],
  ['run_not_active', 'run_ended'],
]);

export function reactionTo(error: unknown): Reaction {
  if (!(error instanceof ControlPlaneError)) return 'other';
  const { code, status, details, transient } = error;
  if (transient) return 'try_later';
  if (code === 'permission_denied' && String(details.resource).startsWith('task:')) return 'next_candidate';
  return REACTIONS.get(code) ?? (status === 401 || status === 403 ? 'misconfigured' : 'other');
}

/** For `.catch()`: turns the Control Plane's 404 into null and lets every other failure through. */
export function ifNotFound(error: unknown): null {
  if (error instanceof ControlPlaneError && error.status === 404 && !error.code.startsWith('iam_'))
    return null;
  throw error;
}
