import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import type { RepositoryConfig } from '../../config/profile.js';
import { named } from '../../config/select-repository.js';
import { Settings } from '../../config/settings.js';
import { SettingsError } from '../../errors/errors.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { RepositoryNames } from '../../mirror/repository-names.js';
import { findRepository } from '../../protocol/routing.js';
import { unprocessable } from '../http/api-error.js';
import { RepositoryDirectory } from '../repositories/repository-directory.js';
import type { StoredArtifact } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export const FORGES = Symbol('forges');

/** The only repositories that the server reads. An artifact picks among them; its address never reaches git. */
@Injectable()
export class KnownRepositories implements OnModuleInit {
  constructor(
    @Inject(FORGES) private readonly forges: readonly RepositoryConfig[],
    private readonly mirrors: MirrorRegistry,
    private readonly names: RepositoryNames,
    private readonly directory: RepositoryDirectory,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    this.directory.configure(await this.names.of(this.forges));
  }

  /** The one that a new task means by this name, if the server can read it. */
  async called(
    uow: UnitOfWork,
    name: string,
    assigneeId: string | null,
  ): Promise<RepositoryConfig | undefined> {
    const known = [...(assigneeId ? await this.describedFor(uow, assigneeId) : []), ...this.forges];
    return findRepository(
      known.map((repository) => ({ ...named(repository), repository })),
      name,
    )?.repository;
  }

  async of(
    uow: UnitOfWork,
    artifact: Pick<StoredArtifact, 'metadata' | 'createdByPrincipalId'>,
  ): Promise<RepositoryConfig> {
    const described = await this.describedFor(uow, artifact.createdByPrincipalId);
    const known = [...described, ...this.forges];
    const { repository: name } = artifact.metadata;
    // A repository with no remote has no name.
    const own = described.length > 0 ? described : known;
    const found = typeof name === 'string' ? await this.at(name, known) : own.length === 1 && own[0];
    if (found) return found;
    throw unprocessable(
      'repository_unknown',
      "The server is not set up for this commit's repository. Name it with --repo, or in the Agent description.",
    );
  }

  private async at(name: string, known: readonly RepositoryConfig[]): Promise<RepositoryConfig | null> {
    for (const repository of known) {
      const found = await this.mirrors.resolve(name, [repository]).catch(unusableHere);
      if (found) return found;
    }
    return null;
  }

  /** Those of the author's Agent description, which only an operator can apply. */
  private async describedFor(uow: UnitOfWork, principalId: string): Promise<readonly RepositoryConfig[]> {
    const agentId = (await uow.principals.find(principalId))?.agentId;
    if (!agentId) return [];
    const { profileFromAgent } = await import('../../config/agent/agent-profile.js');
    return profileFromAgent(await uow.agents.get(agentId), this.settings).pool?.repositories ?? [];
  }
}

/** A description may name a path that exists only on its runner's machine. */
function unusableHere(error: unknown): null {
  if (error instanceof SettingsError) return null;
  throw error;
}
