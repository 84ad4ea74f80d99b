import { EventEmitter } from 'node:events';
import { Inject, Injectable } from '@nestjs/common';
import type { RepositoryConfig } from '../../config/profile.js';
import { nameOf } from '../../config/select-repository.js';
import { Settings } from '../../config/settings.js';
import { messageOf, SettingsError } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { RemoteAddress } from '../../mirror/remote-address.js';
import { REPOSITORY_FIELD } from '../../protocol/routing.js';
import type { CreateTaskBody } from '../../protocol/tasks.js';
import { Database } from '../store/database.js';

export const FORGE_LOOP = Symbol('forge loop');

export interface ForgeLoopOptions {
  /** Those of the command line. The repositories of Agent descriptions are followed too. */
  readonly repositories: readonly RepositoryConfig[];
  /** False for a server that lives for one run, which takes no issues and waits for no review. */
  readonly polls: boolean;
}

export interface FollowedRepository {
  /** Its host and path, which are the same over SSH and HTTP. */
  readonly key: string;
  readonly url: string;
  /** What a `commit` artifact calls it. */
  readonly publicName: string | null;
  readonly config: RepositoryConfig;
  /** The fields that make a new task one of this repository. */
  readonly placement: Pick<CreateTaskBody, 'assigneeId' | 'customFields'>;
}

type Candidate = Pick<FollowedRepository, 'config' | 'placement'>;

function keyOf({ host, path }: RemoteAddress): string {
  return `${host?.replace(/:\d+$/, '') ?? ''}/${path}`.toLowerCase();
}

/** The repositories whose forges the server talks to. Only an operator can add one. */
@Injectable()
export class FollowedRepositories {
  readonly changes = new EventEmitter<{ added: [FollowedRepository] }>();
  private followed = new Map<string, FollowedRepository>();

  constructor(
    @Inject(FORGE_LOOP) private readonly options: ForgeLoopOptions,
    private readonly database: Database,
    private readonly mirrors: MirrorRegistry,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  all(): FollowedRepository[] {
    return [...this.followed.values()];
  }

  /** The one that a `commit` artifact names. */
  named(name: string): FollowedRepository | undefined {
    const isUrl = !name.startsWith('repo:') && !name.startsWith('file:');
    const byAddress = isUrl ? this.followed.get(keyOf(new RemoteAddress(name))) : undefined;
    return byAddress ?? this.all().find(({ publicName }) => publicName === name);
  }

  /** Where several name one repository, the first gets its issues. */
  async refresh(): Promise<void> {
    const given = this.options.repositories.map((config) => ({
      config,
      placement: { customFields: { [REPOSITORY_FIELD]: nameOf(config) } },
    }));
    const followed = new Map<string, FollowedRepository>();
    for (const candidate of [...given, ...(this.options.polls ? await this.described() : [])]) {
      const found = await this.locate(candidate).catch((error: unknown) => this.passOver(error));
      if (found && !followed.has(found.key)) followed.set(found.key, found);
    }
    const added = [...followed.values()].filter(({ key }) => !this.followed.has(key));
    this.followed = followed;
    for (const repository of added) this.changes.emit('added', repository);
  }

  private async described(): Promise<Candidate[]> {
    const agents = await this.database.view().agents.all({}, { oldestFirst: true });
    const candidates: Candidate[] = [];
    for (const agent of agents.filter(({ status }) => status === 'active')) {
      const { profileFromAgent } = await import('../../config/agent/agent-profile.js');
      try {
        const { pool, executor } = profileFromAgent(agent, this.settings);
        if (executor.kind === 'skills') continue;
        for (const config of pool?.repositories ?? []) {
          const customFields = { [pool?.repositoryField ?? REPOSITORY_FIELD]: nameOf(config) };
          candidates.push({ config, placement: { assigneeId: `agent:${agent.key}`, customFields } });
        }
      } catch (error) {
        this.passOver(error);
      }
    }
    return candidates;
  }

  private async locate({ config, placement }: Candidate): Promise<FollowedRepository | null> {
    if (!config.publish) return null;
    const { source } = config;
    const address =
      source.kind === 'forge'
        ? new RemoteAddress(source.url)
        : await (await this.mirrors.open(source)).forge?.address();
    if (!address || (address.localPath && !this.settings.forge.apiUrl)) return null;
    const publicName = await this.mirrors.publicName(config);
    return { key: keyOf(address), url: address.url, publicName, config, placement };
  }

  /** A description may name a path that exists only on its runner's machine. */
  private passOver(error: unknown): null {
    if (!(error instanceof SettingsError)) throw error;
    this.log.debug("A repository's forge is not followed", { cause: messageOf(error) });
    return null;
  }
}
