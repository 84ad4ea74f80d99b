import { stripVTControlCharacters } from 'node:util';
import type { RunnerCheck } from '../config/runner-file.js';
import type { CheckOutcome } from '../protocol/merge-checks.js';
import { COMMAND_SECONDS, type CommandResult } from './shell-command.js';

/** For all checks of a run, or of a merge. */
export const CHECKS_SECONDS = 3600;
/** How much of a failed check's output people get to see, and how much of all in one round. */
const OUTPUT_CHARS = { each: 4000, all: 20_000 };
/** A check that passed is read for its last lines alone. */
const PASSED_CHARS = { each: 600, all: 3000 };

export type Check = Pick<RunnerCheck, 'name' | 'run'>;

const tenths = (seconds: number): number => Math.round(seconds * 10) / 10;

export const secondsOf = (results: readonly CheckOutcome[]): number =>
  tenths(results.reduce((sum, { durationSeconds }) => sum + durationSeconds, 0));

export const notRun = ({ name, run }: Check): CheckOutcome => ({
  name,
  run,
  status: 'not_run',
  exitCode: null,
  durationSeconds: 0,
});

export const hasFailed = ({ status }: CheckOutcome): boolean => status === 'failed' || status === 'timed_out';

/** Runs the checks in turn, for as long as `seconds` last. Each keeps all the output that it gave. */
export async function runChecks(
  checks: readonly Check[],
  seconds: number,
  execute: (check: Check, timeoutSeconds: number) => Promise<CommandResult>,
): Promise<CheckOutcome[]> {
  const results: CheckOutcome[] = [];
  for (const { name, run } of checks) {
    const secondsLeft = seconds - secondsOf(results);
    if (secondsLeft <= 0) {
      results.push(notRun({ name, run }));
      continue;
    }
    const began = performance.now();
    const { exitCode, output } = await execute({ name, run }, Math.min(COMMAND_SECONDS, secondsLeft));
    const status = exitCode === 0 ? 'passed' : exitCode === null ? 'timed_out' : 'failed';
    const durationSeconds = tenths((performance.now() - began) / 1000);
    results.push({
      name,
      run,
      status,
      exitCode,
      durationSeconds,
      ...(output && { output }),
    });
  }
  return results;
}

/** With the outputs cut to the size that is stored. */
export function shortened(results: readonly CheckOutcome[]): CheckOutcome[] {
  const share = ({ each, all }: typeof OUTPUT_CHARS, count: number): number =>
    Math.min(each, Math.ceil(all / count));
  const failed = results.filter(hasFailed).length;
  return results.map((result) => {
    if (!result.output) return result;
    const most = hasFailed(result)
      ? share(OUTPUT_CHARS, failed)
      : share(PASSED_CHARS, results.length - failed);
    return { ...result, output: stripVTControlCharacters(result.output).trimEnd().slice(-most) };
  });
}
