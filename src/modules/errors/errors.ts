/** A failure with a stable, machine-readable code. Its message names the cause and, where there is one, the fix. */
export class CodedError<Code extends string = string> extends Error {
  constructor(
    readonly code: Code,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.name = new.target.name;
  }
}

/** Something that the operator must mend before the program can work. Exit status 2, never a stack trace. */
export class SettingsError extends CodedError<'bad_settings'> {
  readonly problems: readonly string[];

  constructor(...problems: string[]) {
    super('bad_settings', problems.join('\n'));
    this.problems = problems;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` carries one of the codes: ours, or a system one such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** For `.catch()`: turns a missing file into `undefined` and lets every other failure through. */
export function ifMissing(error: unknown): undefined {
  if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
  throw error;
}

/** Also when the step that met it has put an error of its own around it. */
export function isDiskFull(error: unknown): boolean {
  return (
    hasCode(error, 'ENOSPC', 'EDQUOT', 'disk_full') || (error instanceof Error && isDiskFull(error.cause))
  );
}
