import type { FailureKind } from '../../adapter/api/turn-failure.js';
import { ControlPlaneError } from '../../control-plane/errors.js';
import { CodedError, hasCode, isDiskFull } from '../../errors/errors.js';
import type { FailureCode } from '../../errors/failure-table.js';
import type { GitErrorCode } from '../../git/git-error.js';
import type { NeighbourError } from '../../neighbour/pin.js';
import type { ProcessError } from '../../process/process-types.js';
import type { PushOutcome } from '../../publish/evidence.js';
import type { GateCode } from '../../publish/gate/hold.js';
import type { HoldCode, WorkspaceErrorCode } from '../../workspace/workspace-errors.js';
import type { Attempt } from './attempt.js';
import { RunStop, type StopCode } from './run-stop.js';

type InTable<Code extends FailureCode> = Code;

/** The codes of the errors that can reach a run. One with no row in `errors/failure-table.ts` does not compile. */
export type ThrownCode = InTable<
  | StopCode
  | `executor_${FailureKind}`
  | GitErrorCode
  | WorkspaceErrorCode
  | HoldCode
  | GateCode
  | NeighbourError['code']
  | ProcessError['code']
  | Extract<PushOutcome, { code: string }>['code']
>;

export interface Cause {
  readonly code: string;
  readonly reason: string;
}

/** A stop surfaces as whatever the interrupted step threw. This answers the stop, or else `error`. */
export function errorBehind({ lease, signal, step }: Attempt, error: unknown): unknown {
  const refusal = RunStop.fromRefusal(error);
  if (refusal) lease.lose(refusal);
  if (lease.signal.aborted) return lease.signal.reason;
  if (hasCode(error, 'task_cancelled')) return new RunStop('cancel_requested');
  const heedsStops = step !== 'commit' && step !== 'publish' && step !== 'report';
  return signal.aborted && heedsStops ? signal.reason : error;
}

export function failureCodeOf(error: unknown): string {
  if (isDiskFull(error)) return 'disk_full';
  if (error instanceof ControlPlaneError && (error.transient || error.status >= 500))
    return 'control_plane_unavailable';
  return error instanceof CodedError ? (error.code as string) : 'internal_error';
}
