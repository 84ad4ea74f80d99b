import { statfs } from 'node:fs/promises';
import type { Redactor } from '../portability/redactor.js';
import type { ContainedProcesses } from './contained-processes.js';
import { ProcessError, type ProcessRequest } from './process-types.js';

/** The time limit of `setup`, and of one check. */
export const COMMAND_SECONDS = 1800;
const OUTPUT_CHARS = 20_000;
const FULL_DISK_BYTES = 1 << 20;

export interface CommandResult {
  /** Null when it ran out of time. */
  readonly exitCode: number | null;
  /** The end of what it printed, redacted. */
  readonly output: string;
  /** What the sandbox denied it, redacted. `output` ends with these too. */
  readonly denials: readonly string[];
}

async function isDiskFullAt(path: string): Promise<boolean> {
  const disk = await statfs(path).catch(() => null);
  return !!disk?.blocks && disk.bavail * disk.bsize < FULL_DISK_BYTES;
}

/**
 * Runs a command of `.agents/runner.yaml`, contained as an agent is but without its credentials.
 * A failure on a full disk says nothing about the repository or the work, so it is thrown.
 */
export async function runShell(
  processes: ContainedProcesses,
  redactor: Redactor,
  line: string,
  request: Omit<ProcessRequest, 'command' | 'args' | 'onLine'>,
): Promise<CommandResult> {
  let tail = '';
  const {
    ending,
    exitCode,
    denials = [],
  } = await processes.run({
    ...request,
    command: 'sh',
    args: ['-c', line],
    onLine: ({ text }) => {
      tail += `${text}\n`;
      // Twice the wanted length is kept, so that a secret which this cuts in two is not in the part shown.
      if (tail.length > 4 * OUTPUT_CHARS) tail = tail.slice(-2 * OUTPUT_CHARS);
    },
  });
  request.signal?.throwIfAborted();
  if (exitCode !== 0 && (await isDiskFullAt(request.cwd)))
    throw new ProcessError('disk_full', 'The disk is full. Free some space.');
  return {
    exitCode: ending === 'exited' ? exitCode : null,
    output: redactor.text(tail + denials.join('\n')).slice(-OUTPUT_CHARS),
    denials: denials.map((denial) => redactor.text(denial)),
  };
}
