import type { DynamicModule, Type } from '@nestjs/common';
import type { Adapter } from './adapter.js';
import type { Forge } from './forge.js';
import type { SkillProtocol } from './skill-protocol.js';

/** Changes only when a plugin written for the previous number would break. */
export const API_VERSION = 1;

/** A plugin's default export. */
export interface Plugin {
  /** The `API_VERSION` that the plugin was written for. Write the number itself. */
  readonly apiVersion: number;
  /** Each entry is the adapter itself, or a class that `module` provides. */
  readonly adapters?: readonly (Adapter | Type<Adapter>)[];
  readonly skillProtocols?: readonly (SkillProtocol | Type<SkillProtocol>)[];
  readonly forges?: readonly (Forge | Type<Forge>)[];
  /** A Nest module. It gets a context of its own, in which `PluginHost` can be injected. */
  readonly module?: Type | DynamicModule;
}

/** Gives an editor the type, and does nothing else. */
export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
