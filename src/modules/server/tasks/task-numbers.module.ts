import { type DynamicModule, Inject, Module, type OnModuleInit } from '@nestjs/common';
import { sql } from 'kysely';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import type { RepositoryConfig, RepositorySource } from '../../config/profile.js';
import { Git, type GitOptions } from '../../git/git.js';
import { GitModule } from '../../git/git.module.js';
import { RemoteAddress } from '../../mirror/remote-address.js';
import { ServerModule } from '../server.module.js';
import { Database } from '../store/database.js';

const SOURCES = Symbol('sources');
const WAIT_SECONDS = 5;
const NUMBERED_BRANCH = /\trefs\/heads\/task\/TASK-(\d{6,9})$/gm;

function placeOf(source: RepositorySource): [remote: string, options: GitOptions] {
  if (source.kind === 'mirror') return [source.remote ?? '.', { cwd: source.path }];
  const { url, access } = new RemoteAddress(source.url);
  return [url, access];
}

/**
 * Makes new tasks' numbers start after those of the forges' task branches. A new or a restored database
 * would otherwise give out a number again, and that task would go on from another task's branch.
 */
@Module({ imports: [ServerModule, GitModule] })
export class TaskNumbersModule implements OnModuleInit {
  constructor(
    @Inject(SOURCES) private readonly sources: readonly RepositorySource[],
    private readonly database: Database,
    private readonly git: Git,
    private readonly log: Log,
  ) {}

  static forRoot(repositories: readonly RepositoryConfig[]): DynamicModule {
    const useValue = repositories.map(({ source }) => source);
    return { module: TaskNumbersModule, providers: [{ provide: SOURCES, useValue }] };
  }

  async onModuleInit(): Promise<void> {
    const value = Math.max(0, ...(await Promise.all(this.sources.map((source) => this.highestIn(source)))));
    if (value === 0) return;
    await this.database.transact((work) =>
      work.sql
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
      const [remote, options] = placeOf(source);
      const branches = await this.git.run(['ls-remote', '--heads', '--', remote, 'task/TASK-*'], {
        ...options,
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
