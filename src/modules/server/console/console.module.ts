import { type DynamicModule, Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import type { RepositoryConfig } from '../../config/profile.js';
import { forgeAt, repositoryName } from '../../config/repository-address.js';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { ServerModule } from '../server.module.js';
import { TaskNumbersModule } from '../tasks/task-numbers.module.js';
import { BaseGuard } from './base.guard.js';
import { ConsoleController } from './console.controller.js';
import { TaskPatchController } from './task-patch.controller.js';
import { DiffParts } from './diff-parts.js';
import { DiffsController } from './diffs.controller.js';
import { Diffs } from './diffs.js';
import { FORGES, KnownRepositories } from './known-repositories.js';
import { SignInController } from './sign-in.controller.js';
import { SignIn } from './sign-in.js';
import { Stalls } from './stalls.js';

export interface ConsoleOptions {
  /** What diffs may be read from, beside the repositories of Agent descriptions: a runner's, or URLs and paths. */
  readonly forges: readonly (RepositoryConfig | string)[];
}

export function asRepository(forge: RepositoryConfig | string): RepositoryConfig {
  if (typeof forge !== 'string') return forge;
  const directory = repositoryName(forge);
  return { key: null, aliases: [], source: forgeAt(forge), directory, baseRef: 'HEAD', publish: true };
}

@Module({
  imports: [ServerModule, MirrorModule],
  controllers: [TaskPatchController, SignInController, ConsoleController, DiffsController],
  providers: [
    SignIn,
    KnownRepositories,
    Diffs,
    DiffParts,
    Stalls,
    { provide: APP_GUARD, useClass: BaseGuard },
  ],
  exports: [SignIn],
})
export class ConsoleModule {
  static forRoot({ forges }: ConsoleOptions): DynamicModule {
    const repositories = forges.map(asRepository);
    return {
      module: ConsoleModule,
      imports: [TaskNumbersModule.forRoot(repositories)],
      providers: [{ provide: FORGES, useValue: repositories }],
    };
  }
}
