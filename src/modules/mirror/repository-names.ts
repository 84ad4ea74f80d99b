import { Injectable } from '@nestjs/common';
import type { RepositoryConfig } from '../config/profile.js';
import { named } from '../config/select-repository.js';
import type { NamedRepository } from '../protocol/routing.js';
import { MirrorRegistry } from './mirror-registry.js';

/** Says what repositories are called outside this machine: with no credential and no host path. */
@Injectable()
export class RepositoryNames {
  constructor(private readonly mirrors: MirrorRegistry) {}

  of(repositories: readonly RepositoryConfig[]): Promise<NamedRepository[]> {
    return Promise.all(
      repositories.map(async (repository) =>
        // A mirror that is not usable is reported where it is needed.
        named(repository, await this.mirrors.publicName(repository).catch(() => null)),
      ),
    );
  }
}
