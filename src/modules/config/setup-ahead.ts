import type { RunnerFile } from './runner-file.js';
import type { Settings } from './settings.js';

/** Why `setup` is not run before a task comes, or null when it is. With no file, only the settings are asked. */
export function whyNotAhead(
  { pool, agent, runner, environment }: Settings,
  file?: Pick<RunnerFile, 'services'>,
): string | null {
  if (pool.setupAhead === 'off') return 'CONTROL_PLANE_AGENT_SETUP_AHEAD is off';
  if (!pool.spares) return 'CONTROL_PLANE_AGENT_SPARES is off';
  if (file?.services.size && runner.services !== 'host') return 'only a run gets its services';
  if (pool.setupAhead === 'on') return null;
  // With any of these it may act outside its copy, and reset the database of a task that is running.
  if (runner.services === 'host') return 'the host provides services';
  if (agent.passEnv.length > 0) return 'CONTROL_PLANE_AGENT_PASS_ENV is set';
  return environment.VIRTUAL_ENV ? 'VIRTUAL_ENV is set' : null;
}

/** `setupInputs` as git takes them. */
export function inputPathspecs(inputs: readonly string[]): string[] {
  // A pattern that matches a folder stands for all that is in it, as a plain path does.
  return inputs.flatMap((input) => {
    const path = input.replace(/^(\.?\/)+|\/+$/g, '');
    return [`:(glob)${path}`, `:(glob)${path}/**`];
  });
}
