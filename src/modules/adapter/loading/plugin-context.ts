import { type DynamicModule, type INestApplicationContext, Module, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { CoreServices } from '../../config/core-services.js';
import { VERSION } from '../../config/version.js';
import { PluginHost } from '../api/plugin-host.js';

@Module({})
class PluginRoot {}

/** Starts a plugin's module apart from the runner's, so that it can inject no lease and no token. */
export function startPluginModule(
  module: Type | DynamicModule,
  { settings, log, secrets }: CoreServices,
): Promise<INestApplicationContext> {
  const host: PluginHost = {
    version: VERSION,
    log,
    variable: (name) => settings.environment[name],
    addSecret: (value) => secrets.add(value),
  };
  const root: DynamicModule = {
    module: PluginRoot,
    global: true,
    imports: [module],
    providers: [{ provide: PluginHost, useValue: host }],
    exports: [PluginHost],
  };
  return NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
}
