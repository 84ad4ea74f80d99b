import type { CoreServices } from '../config/core-services.js';
import { unreadVariables } from '../config/unread-variables.js';

/** Loaded only when a name is in doubt, and without the operator's plugins, whose code must run once. */
async function builtInVariables(core: CoreServices): Promise<string[]> {
  const { PluginRegistry } = await import('../adapter/plugin-registry.js');
  const { variablesOf } = await import('../adapter/loading/parameters.js');
  const settings = { ...core.settings, agent: { ...core.settings.agent, plugins: [] } };
  const registry = await PluginRegistry.load({ ...core, settings });
  await registry.close();
  return registry.adapters().flatMap(variablesOf);
}

/** Logs each variable that nothing reads. Beside plugins, which have names of their own, it logs only the typos. */
export async function warnOfUnreadVariables(core: CoreServices): Promise<void> {
  const { environment, agent } = core.settings;
  if (unreadVariables(environment, agent.passEnv).length === 0) return;
  const unread = unreadVariables(environment, [...agent.passEnv, ...(await builtInVariables(core))]);
  for (const { name, nearest, isTypo } of unread) {
    if (isTypo || agent.plugins.length === 0)
      core.log.warn(`${name} is set, but nothing reads it. The nearest name is ${nearest}`);
  }
}
