import type { INestApplicationContext, Type } from '@nestjs/common';
import pTimeout from 'p-timeout';
import type { CoreServices } from '../config/core-services.js';
import { DECLARATIONS } from '../config/declarations.js';
import { messageOf, SettingsError } from '../errors/errors.js';
import type { Adapter } from './api/adapter.js';
import type { Forge } from './api/forge.js';
import type { SkillProtocol } from './api/skill-protocol.js';
import { builtInPlugins, importDefault, locatePlugin } from './loading/plugin-locations.js';
import { assertAdapter, assertForge, assertPlugin, assertSkillProtocol } from './loading/plugin-shape.js';
import { sharePackages } from './loading/shared-packages.js';

/** The executor kind of a runner that takes no coding tasks. No adapter may have this name. */
export const SKILLS_ONLY = 'skills';
const LOAD_SECONDS = 30;

/** The adapters, skill protocols and forges of all plugins, built-in and named by the operator. */
export class PluginRegistry {
  private readonly adaptersByName = new Map<string, Adapter>();
  private readonly protocolsByName = new Map<string, SkillProtocol>();
  private readonly forgesByName = new Map<string, Forge>();
  private readonly contexts: INestApplicationContext[] = [];

  /** Needs no Nest context. A caller outside one must `close` the registry. */
  static async load(core: CoreServices): Promise<PluginRegistry> {
    const registry = new PluginRegistry();
    for (const exported of await Promise.all(builtInPlugins().map(importDefault))) {
      await registry.add(exported, core);
    }
    for (const specifier of new Set(core.settings.agent.plugins)) {
      try {
        await withinLoadTime(registry.addOutside(specifier, core));
      } catch (error) {
        await registry.close();
        const { variable } = DECLARATIONS.agent.plugins;
        throw new SettingsError(
          `The plugin ${specifier} in ${variable} cannot be loaded. ${messageOf(error)}`,
        );
      }
    }
    return registry;
  }

  adapters(): Adapter[] {
    return [...this.adaptersByName.values()];
  }

  /** Throws a `SettingsError` that lists the choices. */
  adapter(name: string): Adapter {
    const adapter = this.adaptersByName.get(name);
    if (adapter) return adapter;
    const choices = [...this.adaptersByName.keys(), SKILLS_ONLY].join(', ');
    throw new SettingsError(
      `${name ? `There is no adapter ${JSON.stringify(name)}` : 'No adapter is chosen'}. ` +
        `Set ${DECLARATIONS.profile.adapter.variable}, or executor.kind in an Agent description, to one of ${choices}.`,
    );
  }

  /** Throws a `SettingsError` that lists the choices. */
  skillProtocol(name: string): SkillProtocol {
    return choose(this.protocolsByName, 'skill protocol', name);
  }

  forges(): Forge[] {
    return [...this.forgesByName.values()];
  }

  /** Throws a `SettingsError` that lists the choices. */
  forge(name: string): Forge {
    return choose(this.forgesByName, 'forge', name);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.contexts.splice(0).map((context) => context.close()));
  }

  private async addOutside(specifier: string, core: CoreServices): Promise<void> {
    const path = await locatePlugin(specifier);
    sharePackages();
    await this.add(await importDefault(path), core);
  }

  private async add(plugin: unknown, core: CoreServices): Promise<void> {
    assertPlugin(plugin);
    let context: INestApplicationContext | undefined;
    if (plugin.module) {
      const { startPluginModule } = await import('./loading/plugin-context.js');
      context = await startPluginModule(plugin.module, core);
      this.contexts.push(context);
    }
    for (const adapter of instances(plugin.adapters, context)) {
      assertAdapter(adapter);
      if (adapter.name === SKILLS_ONLY) throw new Error(`The name ${SKILLS_ONLY} is already taken.`);
      register(this.adaptersByName, adapter);
    }
    for (const protocol of instances(plugin.skillProtocols, context)) {
      assertSkillProtocol(protocol);
      register(this.protocolsByName, protocol);
    }
    for (const forge of instances(plugin.forges, context)) {
      assertForge(forge);
      register(this.forgesByName, forge);
    }
  }
}

function instances<Entry extends object>(
  entries: readonly (Entry | Type<Entry>)[] = [],
  context: INestApplicationContext | undefined,
): Entry[] {
  return entries.map((entry) => {
    if (typeof entry !== 'function') return entry;
    if (!context) throw new Error(`It lists the class ${entry.name} but has no module that provides it.`);
    return context.get<Entry>(entry);
  });
}

function register<Entry extends { readonly name: string }>(byName: Map<string, Entry>, entry: Entry): void {
  if (byName.has(entry.name)) throw new Error(`The name ${entry.name} is already taken.`);
  byName.set(entry.name, entry);
}

function choose<Entry>(byName: ReadonlyMap<string, Entry>, kind: string, name: string): Entry {
  const entry = byName.get(name);
  if (entry) return entry;
  throw new SettingsError(
    `There is no ${kind} ${JSON.stringify(name)}. Choose from ${[...byName.keys()].join(', ')}.`,
  );
}

function withinLoadTime(loading: Promise<void>): Promise<void> {
  const message = `It did not finish loading in ${LOAD_SECONDS} s.`;
  return pTimeout(loading, { milliseconds: LOAD_SECONDS * 1000, message });
}
