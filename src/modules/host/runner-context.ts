import type { Type, INestApplicationContext } from '@nestjs/common';
import { PluginRegistry } from '../adapter/plugin-registry.js';
import { PluginsModule } from '../adapter/plugins.module.js';
import type { Profile } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { ControlPlaneModule } from '../control-plane/control-plane.module.js';
import { Log } from '../logging/log.js';
import { RepositoryNames } from '../mirror/repository-names.js';
import { Secrets } from '../portability/secrets.js';
import { MergeSkill } from '../publish/merge/merge-skill.js';
import { MergeModule } from '../publish/merge/merge.module.js';
import { PublishModule } from '../publish/publish.module.js';
import { Publisher } from '../publish/publisher.js';
import { PoolStatus } from '../workspace/pool-status.js';
import { PreparedStock } from '../workspace/prepared/prepared-stock.js';
import { SetupMarks } from '../workspace/setup/setup-marks.js';
import { TreeMarks } from '../workspace/tree-marks.js';
import { TrialCopies } from '../workspace/trial-copies.js';
import { WorkspacePool } from '../workspace/workspace-pool.js';
import { type Imports, SharedModule } from './context.js';

/** What a runner may inject from the host. All else in its context is its own. */
export const HOST_SERVICES: readonly Type[] = [
  MergeSkill,
  PluginRegistry,
  PoolStatus,
  PreparedStock,
  Publisher,
  RepositoryNames,
  TreeMarks,
  TrialCopies,
  SetupMarks,
  WorkspacePool,
];

/** The modules that own those services. */
export const HOST_MODULES = [MergeModule, PluginsModule, PublishModule];

export interface RunnerSpec {
  /** Tells it from the process's other runners in probes, metrics and the log. A sole runner needs none. */
  readonly name?: string;
  readonly client: ControlPlaneClient;
  readonly profile: Profile;
}

/** What a runner's modules stand on: its own profile and client, and the host's services. */
export function runnerImports(
  host: Pick<INestApplicationContext, 'get'>,
  { profile, client }: RunnerSpec,
): Imports {
  const get = <Service>(token: Type<Service>): Service => host.get(token, { strict: false });
  const core = { settings: get(Settings), log: get(Log), secrets: get(Secrets) };
  const borrowed = HOST_SERVICES.map((token) => ({ provide: token, useValue: get<unknown>(token) }));
  return [SharedModule.forProfile(core, profile, ...borrowed), ControlPlaneModule.forRoot(client)];
}
