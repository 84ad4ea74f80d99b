import { Injectable } from '@nestjs/common';
import type { PoolConfig, RepositoryConfig, RepositorySource } from '../config/profile.js';
import { allFinished } from '../mirror/abortable.js';
import { resolveBase } from '../mirror/base.js';
import { RemoteAddress } from '../mirror/remote-address.js';
import type { Mirror } from '../mirror/mirror.js';
import { MirrorRegistry } from '../mirror/mirror-registry.js';
import { type Gitlinks, readGitlinks } from './gitlinks.js';
import { readGitmodules } from './gitmodules.js';
import { NeighbourError, NO_PINS, obtainPin, type Pins } from './pin.js';

interface Wanted {
  readonly name: string;
  readonly source: RepositorySource;
  /** Its folder in the task folder. */
  readonly folder: string;
}

/** The revision whose gitlinks count. */
export interface Pinning {
  readonly mirror: Mirror;
  readonly commit: string;
  readonly gitlinks: Gitlinks;
}

/** Says which neighbours a task gets, at the revisions that the superproject pins. */
@Injectable()
export class NeighbourPins {
  private last: { key: string; gitlinks: Gitlinks } | undefined;

  constructor(private readonly mirrors: MirrorRegistry) {}

  /** Those that the runner's own settings name, which are the same for every task. */
  configured(pool: PoolConfig, signal?: AbortSignal): Promise<Pins> {
    const wanted = pool.neighbours.map(({ path, source }) => ({ name: path, folder: path, source }));
    return this.fromSuperproject(pool, wanted, signal);
  }

  /** Those of a catalog that a repository asks for. */
  chosen(
    pool: PoolConfig,
    repository: RepositoryConfig,
    keys: readonly string[],
    signal?: AbortSignal,
  ): Promise<Pins> {
    return this.fromSuperproject(pool, neighboursInCatalog(pool, repository, keys), signal);
  }

  /** A catalog's superproject has its neighbours inside its copy, pinned by the task's branch. */
  holdsNeighboursInside({ superproject }: PoolConfig, { key, source }: RepositoryConfig): boolean {
    return key !== null && !!superproject && identityOf(superproject.source) === identityOf(source);
  }

  async chosenInside(
    pool: PoolConfig,
    repository: RepositoryConfig,
    keys: readonly string[],
    pinning: Pinning,
    signal?: AbortSignal,
  ): Promise<Pins> {
    const place = (_wanted: Wanted, link: string): string => `${repository.directory}/${link}`;
    return {
      pins: await this.pin(pool, neighboursInCatalog(pool, repository, keys), pinning, place, signal),
      notes: [],
    };
  }

  private async fromSuperproject(
    pool: PoolConfig,
    wanted: readonly Wanted[],
    signal?: AbortSignal,
  ): Promise<Pins> {
    if (wanted.length === 0) return NO_PINS;
    const { superproject } = pool;
    if (!superproject)
      throw new NeighbourError(
        'runner_config_invalid',
        'neighbours require a superproject that pins their revisions.',
      );
    const mirror = await this.mirrors.open(superproject.source, signal);
    const { commit, staleBecause } = await resolveBase(mirror, { ref: superproject.ref, signal });
    const last =
      this.last?.key === commit ? this.last : { key: commit, gitlinks: await readGitlinks(mirror, commit) };
    this.last = last;
    return {
      pins: await this.pin(
        pool,
        wanted,
        { mirror, commit, gitlinks: last.gitlinks },
        ({ folder }) => folder,
        signal,
      ),
      notes: staleBecause
        ? ["The superproject's forge could not be read, so the neighbours' revisions may be stale."]
        : [],
    };
  }

  private pin(
    pool: PoolConfig,
    wanted: readonly Wanted[],
    pinning: Pinning,
    place: (wanted: Wanted, link: string) => string,
    signal?: AbortSignal,
  ): Promise<Pins['pins']> {
    return allFinished(
      wanted.map(async (neighbour) => {
        const { name, source } = neighbour;
        const link = await this.linkOf(pool, neighbour, pinning);
        const commit = link && pinning.gitlinks.get(link);
        if (!commit)
          throw new NeighbourError(
            'neighbour_unknown',
            `${name} is not a submodule of the superproject. Check its name against .gitmodules.`,
          );
        const mirror = await this.mirrors.open(source, signal);
        return obtainPin({ kind: 'neighbour', name, path: place(neighbour, link), mirror, commit }, signal);
      }),
    );
  }

  /** A catalog's entry may be a submodule under its folder, under its key, or under any path with its URL. */
  private async linkOf(
    pool: PoolConfig,
    { name, folder, source }: Wanted,
    { mirror, commit, gitlinks }: Pinning,
  ): Promise<string | undefined> {
    const named = [folder, name].find((path) => gitlinks.has(path));
    const address = await mirror.forge?.address();
    if (named || !address || pool.repositoryField === null) return named;
    const isIt = (url: string): boolean =>
      new RemoteAddress(address.resolve(url)).identity === identityOf(source);
    return (await readGitmodules(mirror, commit)).find(({ url }) => isIt(url))?.path;
  }
}

/** The entries that a repository's runner file names. It throws for one that the catalog cannot give. */
export function neighboursInCatalog(
  pool: PoolConfig,
  repository: RepositoryConfig,
  keys: readonly string[],
): Wanted[] {
  return keys.map((name) => {
    const entry = pool.repositories.find(({ key }) => key === name.toLowerCase());
    if (entry?.key && entry.key !== repository.key)
      return { name: entry.key, source: entry.source, folder: entry.directory };
    const cause = entry ? 'is the repository itself' : "is not in the agent's catalog";
    throw new NeighbourError(
      'runner_config_invalid',
      `The neighbour ${JSON.stringify(name)} of .agents/runner.yaml ${cause}.`,
    );
  });
}

function identityOf(source: RepositorySource): string {
  return new RemoteAddress(source.kind === 'forge' ? source.url : source.path).identity;
}
