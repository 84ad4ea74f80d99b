import { existsSync } from 'node:fs';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { SingleFlight } from '../concurrency/single-flight.js';
import { SettingsError } from '../errors/errors.js';
import { poolFolders } from '../config/folders.js';
import { Log } from '../logging/log.js';
import type { RepositoryConfig, RepositorySource, PoolConfig } from '../config/profile.js';
import type { Readiness } from '../config/readiness.js';
import { Settings } from '../config/settings.js';
import { Git } from '../git/git.js';
import { Secrets } from '../portability/secrets.js';
import { unlessAborted } from './abortable.js';
import { RemoteAddress } from './remote-address.js';
import type { MirrorServices } from './remote-connection.js';
import type { Mirror } from './mirror.js';
import { openLocalMirror, openOwnMirror } from './mirror-opening.js';
import { tidyMirror } from './mirror-upkeep.js';
import { ScratchSpace } from './scratch-space.js';

interface Entry {
  readonly source: RepositorySource;
  readonly opening: Promise<Mirror>;
  mirror?: Mirror;
  failed?: boolean;
}

/** Turns a repository's source into its mirror. All runners of a process, and its server, share one. */
@Injectable()
export class MirrorRegistry implements OnModuleDestroy {
  private readonly entries = new Map<string, Entry>();
  private readonly closing = new AbortController();
  private readonly services: MirrorServices;
  private readonly tidying = new SingleFlight();

  constructor(
    git: Git,
    scratch: ScratchSpace,
    private readonly settings: Settings,
    secrets: Secrets,
    private readonly log: Log,
  ) {
    this.services = { git, scratch, settings, secrets, closing: this.closing.signal };
  }

  /** A path that is no usable repository stops the start. A forge that is down does not. */
  async openRequired(pool: PoolConfig): Promise<void> {
    for (const { source } of pool.repositories)
      addressOf(source).secrets.forEach((secret) => this.services.secrets.add(secret));
    const checks = requiredBy(pool).map((source) => {
      const opening = this.open(source).catch((err: unknown) => {
        if (err instanceof SettingsError && addressOf(source).localPath) throw err;
        if (!this.closing.signal.aborted) this.log.warn('A mirror could not be made', { err });
      });
      return addressOf(source).localPath ? opening : undefined;
    });
    for (const outcome of await Promise.allSettled(checks.filter((check) => check !== undefined)))
      if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** Clones the mirror if need be. Throws `forge_unreachable`, or a `SettingsError` for an unusable repository. */
  open(source: RepositorySource, signal?: AbortSignal): Promise<Mirror> {
    const key = JSON.stringify(source.kind === 'forge' ? source.url : [source.path, source.remote]);
    const known = this.entries.get(key);
    if (known && !isBroken(known)) return unlessAborted(known.opening, signal);

    const { mirrorsDir } = poolFolders(this.settings);
    const opening =
      source.kind === 'forge'
        ? openOwnMirror(this.services, mirrorsDir, source.url)
        : openLocalMirror(this.services, source.path, source.remote);
    const entry: Entry = { source, opening };
    this.entries.set(key, entry);
    opening.then(
      (mirror) => (entry.mirror = mirror),
      () => (entry.failed = true),
    );
    return unlessAborted(opening, signal);
  }

  /** What a `commit` artifact calls the repository: its URL without credentials, or `repo:<name>` for a local one. */
  async publicName({ key, source }: RepositoryConfig): Promise<string | null> {
    const address = await this.forgeAddress(source);
    return address && (address.localPath ? `repo:${key ?? address.name}` : address.url);
  }

  /** The configured repository that an artifact's `repository` names; null for any other. */
  async resolve(name: string, repositories: readonly RepositoryConfig[]): Promise<RepositoryConfig | null> {
    const identity = (text: string): string =>
      text.startsWith('repo:') ? text : new RemoteAddress(text).identity;
    if (/^file:/i.test(name)) return null;
    for (const repository of repositories) {
      const known = await this.publicName(repository);
      if (known && identity(known) === identity(name)) return repository;
    }
    return null;
  }

  readiness(pool: PoolConfig): Readiness {
    const entries = [...this.entries.values()];
    const required = requiredBy(pool).map((source) => addressOf(source).identity);
    const broken = entries.find(
      (entry) => isBroken(entry) && required.includes(addressOf(entry.source).identity),
    );
    const mirrors = entries.map((entry) => {
      const forge = entry.mirror?.forge;
      return {
        name: addressOf(entry.source).name,
        valid: entry.mirror !== undefined && !isBroken(entry),
        lastFetchAgeSeconds: forge?.lastFetchAt ? Math.round((Date.now() - forge.lastFetchAt) / 1000) : null,
        forge: forge?.lastFailure
          ? 'unreachable'
          : forge?.lastFetchAt
            ? 'reachable'
            : forge
              ? 'untried'
              : 'none',
      };
    });
    const cause =
      broken && `There is no usable mirror of ${addressOf(broken.source).name}. The log says why.`;
    return { ready: !broken, ...(cause && { cause }), details: { mirrors } };
  }

  async retryBroken(pool: PoolConfig): Promise<void> {
    for (const source of requiredBy(pool))
      await this.open(source).catch((err: unknown) => this.log.warn('A mirror is not usable', { err }));
  }

  @Interval(300_000)
  tidy(): Promise<void> {
    return this.tidying.run(() => this.tidyEach());
  }

  async onModuleDestroy(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled([
      this.tidying.settled(),
      ...[...this.entries.values()].map(({ opening }) => opening),
    ]);
  }

  private async tidyEach(): Promise<void> {
    for (const { mirror } of [...this.entries.values()]) {
      try {
        if (mirror) await tidyMirror(mirror, this.closing.signal);
      } catch (err) {
        if (!this.closing.signal.aborted)
          this.log.warn('A mirror could not be packed', { mirror: mirror?.name, err });
      }
    }
  }

  private async forgeAddress(source: RepositorySource): Promise<RemoteAddress | null> {
    if (source.kind === 'forge') return new RemoteAddress(source.url);
    return (await (await this.open(source)).forge?.address()) ?? null;
  }
}

/** The mirrors without which no task can run. A catalog's are opened when a task first names them. */
function requiredBy(pool: PoolConfig): RepositorySource[] {
  if (pool.repositoryField !== null) return [];
  const superproject = pool.superproject && pool.neighbours.length > 0 ? [pool.superproject] : [];
  return [...pool.repositories, ...pool.neighbours, ...superproject].map(({ source }) => source);
}

function addressOf(source: RepositorySource): RemoteAddress {
  return new RemoteAddress(source.kind === 'forge' ? source.url : source.path);
}

function isBroken({ failed, mirror }: Entry): boolean {
  return failed === true || (mirror !== undefined && !existsSync(mirror.objectsDir));
}
