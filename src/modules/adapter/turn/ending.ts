import { inspect } from 'node:util';
import { hasCode, isDiskFull } from '../../errors/errors.js';
import type { Redactor } from '../../portability/redactor.js';
import type { TurnOutcome } from '../api/turn.js';
import { FAILURE_KINDS } from '../api/turn-failure.js';
import type { Failure, TurnResult } from '../turn-types.js';

const FAILURE_CHARS = 1500;
const OUTCOME_EXTRAS_CHARS = 100_000;

/** How a turn ended. Its texts are redacted. */
export interface Ending extends Pick<TurnResult, 'status' | 'summary' | 'blockedReason' | 'failure'> {
  readonly outcome?: TurnOutcome;
}

/** Types whatever an adapter threw. */
export function failureOf(error: unknown, redactor: Redactor): Failure {
  const thrown = Object(error) as { kind?: unknown; message?: unknown; resetsAt?: unknown };
  const named = FAILURE_KINDS.find((kind) => kind === thrown.kind);
  const kind = named ?? (hasCode(error, 'command_not_found') ? 'missing_binary' : 'crash');
  const message = [thrown.message, error].find((text) => typeof text === 'string') ?? inspect(error);
  return {
    kind,
    message: redactor.text(message, FAILURE_CHARS),
    ...(thrown.resetsAt instanceof Date && { resetsAt: thrown.resetsAt }),
    ...(isDiskFull(error) && { diskFull: true }),
  };
}

/** A plugin without types may answer anything, and what it answers must not fail the hand-in. */
export function checkedOutcome(answer: unknown): TurnOutcome {
  const { summary, blocked, metadata, report } = (answer ?? {}) as TurnOutcome;
  const texts = [summary ?? '', blocked || '', report?.name ?? ''];
  if (typeof (answer ?? {}) !== 'object' || texts.some((text) => typeof text !== 'string')) {
    throw new TypeError(
      'The adapter must answer nothing, or an object whose summary and blocked are strings.',
    );
  }
  if (JSON.stringify([metadata, report]).length > OUTCOME_EXTRAS_CHARS) {
    throw new RangeError(
      `The adapter's metadata and report are longer than ${OUTCOME_EXTRAS_CHARS} characters.`,
    );
  }
  return { summary, blocked, metadata, report };
}
