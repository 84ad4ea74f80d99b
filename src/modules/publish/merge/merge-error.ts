import { CodedError } from '../../errors/errors.js';

export type MergeErrorCode =
  | 'invalid_inputs'
  | 'repository_not_configured'
  | 'target_not_found'
  | 'unrelated_histories'
  | 'base_rewritten'
  | 'signing_failed'
  | 'checkout_dirty'
  | 'push_rejected'
  | 'target_busy'
  | 'base_broken'
  | 'checks_unavailable'
  | 'git_unavailable';

/** These may pass with time, or on another runner. */
const RETRYABLE: readonly MergeErrorCode[] = [
  'repository_not_configured',
  'target_busy',
  'checks_unavailable',
  'git_unavailable',
];

/** A merge that was not made, for a reason that the agent cannot mend. */
export class MergeError extends CodedError<MergeErrorCode> {
  readonly retryable: boolean;

  constructor(
    code: MergeErrorCode,
    message: string,
    readonly details?: { readonly pullRequestUrl: string },
  ) {
    super(code, message);
    this.retryable = RETRYABLE.includes(code);
  }
}
