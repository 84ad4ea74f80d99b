import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { SingleFlight } from '../concurrency/single-flight.js';
import { messageOf, SettingsError } from '../errors/errors.js';
import { poolFolders } from '../config/folders.js';
import { Log } from '../logging/log.js';
import type { RepositoryConfig, RepositorySource, PoolConfig } from '../config/profile.js';
import type { Readiness } from '../config/readiness.js';
import { Settings } from '../config/settings.js';
import { Git } from '../git/git.js';
import { Secrets } from '../portability/secrets.js';
import { unlessAborted } from './abortable.js';
import { ForgeToken } from './forge-token.js';
import { RemoteAddress } from './remote-address.js';
import type { MirrorServices } from './remote-connection.js';
import type { Mirror } from './mirror.js';
import { addressOf, isBroken, type MirrorEntry } from './mirror-entry.js';
import { openLocalMirror, openOwnMirror } from './mirror-opening.js';
import { mirrorReadiness } from './mirror-readiness.js';
import { tidyMirror } from './mirror-upkeep.js';
import { ScratchSpace } from './scratch-space.js';

/** Turns a repository's source into its mirror. All runners of a process, and its server, share one. */
@Injectable()
export class MirrorRegistry implements OnModuleDestroy {
  private readonly entries = new Map<string, MirrorEntry>();
  private readonly closing = new AbortController();
  private readonly services: MirrorServices;
  private readonly tidying = new SingleFlight();

  constructor(
    git: Git,
    scratch: ScratchSpace,
    private readonly settings: Settings,
    secrets: Secrets,
    private readonly log: Log,
    token: ForgeToken,
  ) {
    this.services = { git, scratch, settings, secrets, token, closing: this.closing.signal };
  }

  /** A path that is no usable repository stops the start. A forge that is down does not. */
  async openRequired(pool: PoolConfig): Promise<void> {
    await this.register(pool.repositories);
    const checks = openedAtStart(pool).map((source) => {
      const opening = this.open(source).catch((err: unknown) => {
        if (err instanceof SettingsError && addressOf(source).localPath) throw err;
        if (!this.closing.signal.aborted) this.log.warn('A mirror could not be made', { err });
      });
      return addressOf(source).localPath ? opening : undefined;
    });
    for (const outcome of await Promise.allSettled(checks.filter((check) => check !== undefined)))
      if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** Takes note of the passwords and the hosts of a runner's repositories, before any forge is asked. */
  async register(repositories: readonly RepositoryConfig[]): Promise<void> {
    for (const { source } of repositories) {
      addressOf(source).secrets.forEach((secret) => this.services.secrets.add(secret));
      // A mirror that is not usable is reported where it is needed.
      await this.forgeAddress(source).catch(() => null);
    }
  }

  /** Clones the mirror if need be. Throws `forge_unreachable`, `forge_access_refused`, or a `SettingsError` for an unusable repository. */
  open(source: RepositorySource, signal?: AbortSignal): Promise<Mirror> {
    const key = JSON.stringify(source.kind === 'forge' ? source.url : [source.path, source.remote]);
    const known = this.entries.get(key);
    if (known && !(known.opened && isBroken(known))) return unlessAborted(known.opening, signal);

    const { mirrorsDir } = poolFolders(this.settings);
    const opening =
      source.kind === 'forge'
        ? openOwnMirror(this.services, mirrorsDir, source.url, this.log)
        : openLocalMirror(this.services, source.path, source.remote);
    const entry: MirrorEntry = { source, opening, begunAt: Date.now(), failure: known?.failure };
    this.entries.set(key, entry);
    opening.then(
      (mirror) => Object.assign(entry, { opened: true, mirror, failure: undefined }),
      (error) => Object.assign(entry, { opened: true, failure: messageOf(error) }),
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
    const required = this.entriesOf(requiredBy(pool));
    // A catalog's mirror is made by the first task that needs it, so only a refusal there concerns the runner.
    const repositories = pool.repositories.map(({ key, source }) =>
      this.entriesOf([source]).find(({ mirror }) => key === null || mirror?.forge?.refusal),
    );
    return mirrorReadiness([...this.entries.values()], required, repositories);
  }

  /** Tries again to make the mirrors that are missing, and the credentials that a forge has refused. */
  async retryBroken(pool: PoolConfig): Promise<void> {
    const warn = (err: unknown): void => this.log.warn('A mirror is not usable', { err });
    await Promise.all(openedAtStart(pool).map((source) => this.open(source).catch(warn)));
    const sources = [...requiredBy(pool), ...pool.repositories.map(({ source }) => source)];
    for (const { mirror } of this.entriesOf(sources)) await mirror?.forge?.recheckAccess().catch(warn);
  }

  /** The mirrors that are open now. */
  opened(): Mirror[] {
    return [...this.entries.values()].flatMap(({ mirror }) => mirror ?? []);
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
    for (const mirror of this.opened()) {
      try {
        await tidyMirror(mirror, this.closing.signal);
      } catch (err) {
        if (!this.closing.signal.aborted)
          this.log.warn('A mirror could not be packed', { mirror: mirror.name, err });
      }
    }
  }

  private async forgeAddress(source: RepositorySource): Promise<RemoteAddress | null> {
    const address =
      source.kind === 'forge' ? addressOf(source) : await (await this.open(source)).forge?.address();
    if (address) this.services.token.addRepository(address);
    return address ?? null;
  }

  private entriesOf(sources: readonly RepositorySource[]): MirrorEntry[] {
    const identities = sources.map((source) => addressOf(source).identity);
    return [...this.entries.values()].filter(({ source }) => identities.includes(addressOf(source).identity));
  }
}

/** The mirrors without which no task can run. Of several repositories, none is: a task needs only its own. */
function requiredBy(pool: PoolConfig): RepositorySource[] {
  if (pool.repositoryField !== null) return [];
  const superproject = pool.superproject && pool.neighbours.length > 0 ? [pool.superproject] : [];
  return [...pool.repositories, ...pool.neighbours, ...superproject].map(({ source }) => source);
}

/** Those, and the repositories that are not a catalog's. */
function openedAtStart(pool: PoolConfig): RepositorySource[] {
  const given = pool.repositories.filter(({ key }) => key === null).map(({ source }) => source);
  return [...new Set([...requiredBy(pool), ...given])];
}
