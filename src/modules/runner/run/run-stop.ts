import { CodedError } from '../../errors/errors.js';
import { reactionTo } from '../../control-plane/errors.js';

const MESSAGES = {
  cancel_requested: 'Someone asked for the run to stop.',
  drained: 'The runner is shutting down.',
  no_progress: 'The agent showed no activity for too long.',
  lease_lost: 'The claim on the task has lapsed.',
  ownership_lost: 'The task has been claimed anew.',
  run_ended: 'The Control Plane has ended the run.',
  internal_error: "The run met an error of the runner's own. The runner's log has it.",
};

export type StopCode = keyof typeof MESSAGES;

/** Why a run ends before its work does. */
export class RunStop extends CodedError<StopCode> {
  constructor(code: StopCode) {
    super(code, MESSAGES[code]);
  }

  /** The stop that a refusal by the Control Plane stands for, if it means that the task is no longer ours. */
  static fromRefusal(error: unknown): RunStop | null {
    const reaction = reactionTo(error);
    if (reaction === 'session_lost' || reaction === 'lease_lost') return new RunStop('lease_lost');
    return reaction === 'ownership_lost' || reaction === 'run_ended' ? new RunStop(reaction) : null;
  }
}
