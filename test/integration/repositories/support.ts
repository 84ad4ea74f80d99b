import { expect } from 'vitest';
import { cpa } from '../../support/cpa.js';

/** The commands of a person at the daemon in `folder`. */
export function operator(folder: string) {
  const run = (...args: string[]) => cpa(folder, ['task', ...args]);
  const task = async (...args: string[]) => {
    const { exitCode, stdout, stderr } = await run(...args);
    expect(exitCode, String(stderr)).toBe(0);
    return String(stdout);
  };
  return {
    task,
    refusal: async (...args: string[]) => String((await run(...args)).stderr),
    /** Waits until the task needs a person or has ended, and shows it. */
    async settled(id: string) {
      await run('logs', '-f', id);
      return task('show', id);
    },
  };
}

/** An agent that runs the task's title as a shell command, and keeps each prompt in `prompts`. */
export const SCRIPT = (prompts: string) =>
  `cat > "${prompts}/$$"; sed -n 's/.*RUN: \\(.*\\) END.*/\\1/p' "${prompts}/$$" | tail -1 | sh`;

export const run = (line: string) => `RUN: ${line} END`;
