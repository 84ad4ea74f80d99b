import { type DynamicModule, Inject, Module, type OnModuleInit } from '@nestjs/common';
import { sql } from 'kysely';
import type { RepositoryConfig, RepositorySource } from '../../config/profile.js';
import { ForgeBranches } from '../../mirror/forge-branches.js';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { TASK_BRANCHES } from '../../protocol/ids.js';
import { ServerModule } from '../server.module.js';
import { Database } from '../store/database.js';

const REPOSITORIES = Symbol('repositories');
const NUMBERED_BRANCH = /^task\/TASK-(\d{6,9})$/;

/**
 * Makes new tasks' numbers start after those of the forges' task branches. A new or a restored database
 * would otherwise give out a number again, and that task would go on from another task's branch.
 */
@Module({ imports: [ServerModule, MirrorModule] })
export class TaskNumbersModule implements OnModuleInit {
  constructor(
    @Inject(REPOSITORIES) private readonly repositories: readonly RepositoryConfig[],
    private readonly database: Database,
    private readonly mirrors: MirrorRegistry,
    private readonly branches: ForgeBranches,
  ) {}

  static forRoot(repositories: readonly RepositoryConfig[]): DynamicModule {
    return { module: TaskNumbersModule, providers: [{ provide: REPOSITORIES, useValue: repositories }] };
  }

  async onModuleInit(): Promise<void> {
    await this.mirrors.register(this.repositories);
    const value = Math.max(
      0,
      ...(await Promise.all(this.repositories.map(({ source }) => this.highestIn(source)))),
    );
    if (value === 0) return;
    await this.database.transact((uow) =>
      uow.sql
        .insertInto('counters')
        .values({ name: 'tasks', value })
        .onConflict((existing) =>
          existing
            .column('name')
            .doUpdateSet({ value })
            .where(sql`counters.value`, '<', value),
        )
        .execute(),
    );
  }

  /** A forge that is down does not stop the start. */
  private async highestIn(source: RepositorySource): Promise<number> {
    const names = (await this.branches.list(source, `${TASK_BRANCHES}TASK-*`)) ?? [];
    return names.reduce((most, name) => Math.max(most, Number(NUMBERED_BRANCH.exec(name)?.[1] ?? 0)), 0);
  }
}
