import { isUtf8 } from 'node:buffer';
import { hasCode } from '../errors/errors.js';
import { RunFailure } from '../errors/failure-table.js';
import type { RunnerFile } from './runner-file.js';

export const RUNNER_FILE = '.agents/runner.yaml';
const LARGEST_RUNNER_FILE = 256 * 1024;

/** Null when there is none. `read` gives a file of the base: a task's branch has no say in how it is set up and checked. */
export async function readRunnerFile(
  read: (path: string) => Promise<Buffer | null>,
): Promise<RunnerFile | null> {
  const tooLarge = new RunFailure('runner_config_invalid', `${RUNNER_FILE} is larger than 256 KiB.`);
  const bytes = await read(RUNNER_FILE).catch((error: unknown) => {
    throw hasCode(error, 'file_too_large') ? tooLarge : error;
  });
  if (!bytes) return null;
  if (bytes.length > LARGEST_RUNNER_FILE) throw tooLarge;
  const { parseRunnerFile } = await import('./runner-file.js');
  return parseRunnerFile(textOf(bytes));
}

/** A comment line may be in any encoding. Anywhere else, a byte that is not UTF-8 would change a command. */
function textOf(bytes: Buffer): string {
  const text = new TextDecoder().decode(bytes);
  const line = isUtf8(bytes) ? 0 : text.split('\n').findIndex((each) => /^(?!\s*#).*\ufffd/.test(each)) + 1;
  if (line === 0) return text;
  throw new RunFailure(
    'runner_config_invalid',
    `${RUNNER_FILE}: line ${line} is not UTF-8 text. Save the file as UTF-8.`,
  );
}
