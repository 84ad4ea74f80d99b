import { messageOf } from '../../errors/errors.js';
import { AdapterFixture } from './adapter-fixture.js';
import { ANSWER, CHECKS } from './checks.js';

type Variables = Readonly<Record<string, string | undefined>>;

/** What the agent is to do in its next turn. The turn's prompt asks for the same. */
export interface Scene {
  /** A shell line to run in the working copy. */
  readonly shell: string;
  /** What to say afterwards. */
  readonly answer: string;
  /** The agent's `HOME`, which is empty when a check begins. */
  readonly home: string;
  /** The working copy, which is empty too. */
  readonly directory: string;
}

export interface ConformanceOptions {
  /** The adapter's name. */
  readonly adapter: string;
  /** A path or a package name, as in `CONTROL_PLANE_AGENT_PLUGINS`. Leave it out for a built-in adapter. */
  readonly plugin?: string;
  /** The runner's variables. Of this process's own, only `PATH` is passed on. */
  readonly environment?: Variables;
  /** Makes the agent play the scene, as by scripting its model. It may answer further variables. */
  readonly arrange?: (scene: Scene) => Promise<Variables | void> | Variables | void;
  /** False for an adapter with no agent that could run a shell line. */
  readonly runsCommands?: boolean;
}

export interface ConformanceReport {
  readonly passed: readonly string[];
  /** Checks of something that the adapter does not declare, such as sessions. */
  readonly notApplicable: readonly string[];
}

/** Loads the adapter and runs its turns as a runner would. It rejects with every check that failed. */
export async function checkAdapter(options: ConformanceOptions): Promise<ConformanceReport> {
  const { adapter, plugin, environment = {}, runsCommands = true } = options;
  const report = { passed: [] as string[], notApplicable: [] as string[] };
  const failures: string[] = [];
  for (const check of CHECKS) {
    const fixture = await AdapterFixture.open(adapter, plugin, environment);
    const arrange = async (shell: string): Promise<Variables> => ({
      ...environment,
      ...(await options.arrange?.({
        shell,
        answer: ANSWER,
        home: fixture.home,
        directory: fixture.directory,
      })),
    });
    try {
      const subject = { fixture, runsCommands, arrange };
      const applies = check.applies?.(subject) ?? true;
      if (applies) await check.run(subject);
      report[applies ? 'passed' : 'notApplicable'].push(check.name);
    } catch (error) {
      failures.push(`- ${check.name}: ${messageOf(error)}`);
    } finally {
      await fixture.close();
    }
  }
  if (failures.length > 0)
    throw new Error(`The adapter ${adapter} fails these checks:\n${failures.join('\n')}`);
  return report;
}
