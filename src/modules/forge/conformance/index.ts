import { coreOf } from '../../adapter/conformance/core.js';
import type { ConformanceReport } from '../../adapter/conformance/index.js';
import { PluginRegistry } from '../../adapter/plugin-registry.js';
import { messageOf } from '../../errors/errors.js';
import { ForgeToken } from '../../mirror/forge-token.js';
import { ForgeCredentials } from '../forge-credentials.js';
import { Forges } from '../forges.js';
import { FORGE_CHECKS, type People } from './checks.js';

export type { People } from './checks.js';

export interface ForgeConformanceOptions {
  /** The forge's name. */
  readonly forge: string;
  /** A path or a package name, as in `CONTROL_PLANE_AGENT_PLUGINS`. Leave it out for a built-in forge. */
  readonly plugin?: string;
  /** The address of a throw-away repository. The checks open issues there, and merge into its default branch. */
  readonly repository: string;
  /** The server's variables, such as `FORGE_TOKEN`. */
  readonly environment: Readonly<Record<string, string | undefined>>;
  readonly people: People;
}

/** Loads the forge and makes its calls as the server would. It rejects with every check that failed. */
export async function checkForge(options: ForgeConformanceOptions): Promise<ConformanceReport> {
  const { forge, plugin, environment, people } = options;
  const core = coreOf({ ...environment, CONTROL_PLANE_FORGE: forge, CONTROL_PLANE_AGENT_PLUGINS: plugin });
  const { settings, secrets } = core;
  const plugins = await PluginRegistry.load(core);
  const forges = new Forges(
    settings,
    plugins,
    new ForgeCredentials(settings, new ForgeToken(settings), secrets),
  );
  const failures: string[] = [];
  try {
    const { repository } = await forges.open(options.repository);
    for (const [name, check] of Object.entries(FORGE_CHECKS)) {
      await check(repository, people).catch((error: unknown) =>
        failures.push(`- ${name}: ${messageOf(error)}`),
      );
    }
  } finally {
    forges.onApplicationShutdown();
    await plugins.close();
  }
  if (failures.length > 0) throw new Error(`The forge ${forge} fails these checks:\n${failures.join('\n')}`);
  return { passed: Object.keys(FORGE_CHECKS), notApplicable: [] };
}
