import { type DynamicModule, Inject, Module, type OnModuleInit } from '@nestjs/common';
import { sql } from 'kysely';
import type { RepositoryConfig, RepositorySource } from '../../config/profile.js';
import { messageOf } from '../../errors/errors.js';
import { Git } from '../../git/git.js';
import { Log } from '../../logging/log.js';
import { ForgeToken } from '../../mirror/forge-token.js';
import { gitCredentials } from '../../mirror/git-credentials.js';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { RemoteAddress } from '../../mirror/remote-address.js';
import { ServerModule } from '../server.module.js';
import { Database } from '../store/database.js';

const REPOSITORIES = Symbol('repositories');
const WAIT_SECONDS = 5;
const NUMBERED_BRANCH = /\trefs\/heads\/task\/TASK-(\d{6,9})$/gm;

/**
 * Makes new tasks' numbers start after those of the forges' task branches. A new or a restored database
 * would otherwise give out a number again, and that task would go on from another task's branch.
 */
@Module({ imports: [ServerModule, MirrorModule] })
export class TaskNumbersModule implements OnModuleInit {
  constructor(
    @Inject(REPOSITORIES) private readonly repositories: readonly RepositoryConfig[],
    private readonly database: Database,
    private readonly git: Git,
    private readonly mirrors: MirrorRegistry,
    private readonly token: ForgeToken,
    private readonly log: Log,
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
    try {
      const address = source.kind === 'forge' ? new RemoteAddress(source.url) : null;
      const [remote, cwd] = source.kind === 'mirror' ? [source.remote, source.path] : [address?.url];
      const branches = await this.git.run(['ls-remote', '--heads', '--', remote ?? '.', 'task/TASK-*'], {
        ...(await gitCredentials(address, this.token)),
        cwd,
        network: true,
        timeoutSeconds: WAIT_SECONDS,
      });
      return [...branches.matchAll(NUMBERED_BRANCH)].reduce(
        (most, [, digits]) => Math.max(most, Number(digits)),
        0,
      );
    } catch (error) {
      this.log.info("The forge's task branches cannot be listed", { reason: messageOf(error) });
      return 0;
    }
  }
}
