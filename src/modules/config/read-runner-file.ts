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
  return parseRunnerFile(new TextDecoder().decode(bytes));
}
