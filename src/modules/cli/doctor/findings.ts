import { messageOf, SettingsError } from '../../errors/errors.js';

export interface Finding {
  readonly check: string;
  /** With a warning tasks still run; with a failure they do not, or their work is not published. */
  readonly status: 'ok' | 'warning' | 'failure';
  readonly message: string;
  /** Null only when the status is `ok`. */
  readonly fix: string | null;
}

export function ok(check: string, message: string): Finding {
  return { check, status: 'ok', message, fix: null };
}

export function warning(check: string, message: string, fix: string): Finding {
  return { check, status: 'warning', message, fix };
}

export function failure(check: string, message: string, fix: string): Finding {
  return { check, status: 'failure', message, fix };
}

/** The program's own messages state a cause and go on to its fix. `fix` is for those that do not. */
export function explained(check: string, text: string, fix: string): Finding {
  const [, cause, advice] =
    /^(.+?\.) ((?:Add|Clone|Give|Install|It must|Make|Name|Push|Run|Set|Use|Write)\b.*)$/s.exec(text) ?? [];
  return failure(check, cause ?? text, advice ?? fix);
}

/** One failure for each problem that an error names. */
export function failuresOf(check: string, error: unknown, fix: string): Finding[] {
  const problems = error instanceof SettingsError ? error.problems : [messageOf(error)];
  return problems.map((problem) => explained(check, problem, fix));
}
