import type { BlockedSignal } from '../turn/blocked-signal.js';
import type { TurnRequest } from '../turn-types.js';

/** The one run that an agent's tools may touch. No tool takes a task or a run as an argument. */
export interface RunScope extends Pick<TurnRequest, 'task' | 'run' | 'briefing' | 'lease'> {
  readonly directory: string;
  readonly scratch: string;
  readonly blocked: BlockedSignal;
}
