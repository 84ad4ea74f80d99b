import type { Settings } from '../config/settings.js';
import { findProgram } from '../process/find-program.js';
import { readParameters } from './loading/parameters.js';
import { assertPlugin } from './loading/plugin-shape.js';
import { builtInPlugin, importDefault } from './loading/plugin-locations.js';
import type { Adapter } from './api/adapter.js';

const PREFERENCE = ['claude-code', 'codex', 'opencode'];

/** The name of the first built-in adapter whose agent CLI is installed. */
export async function pickInstalledAgent({ environment }: Settings): Promise<string | null> {
  for (const name of PREFERENCE) {
    const plugin = await importDefault(builtInPlugin(name));
    assertPlugin(plugin);
    const { binary = name } = readParameters(plugin.adapters?.[0] as Adapter, null, environment);
    if (findProgram(binary, environment.PATH)) return name;
  }
  return null;
}
