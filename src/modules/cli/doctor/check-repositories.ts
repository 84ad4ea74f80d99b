import { Injectable, Module, Optional } from '@nestjs/common';
import { messageOf, SettingsError } from '../../errors/errors.js';
import {
  type PoolConfig,
  Profile,
  type RepositoryConfig,
  type RepositorySource,
} from '../../config/profile.js';
import { Settings } from '../../config/settings.js';
import { ForgeModule } from '../../forge/forge.module.js';
import { Forges } from '../../forge/forges.js';
import { type Imports, withContext } from '../../host/context.js';
import { type Base, resolveBase } from '../../mirror/base.js';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { RemoteAddress } from '../../mirror/remote-address.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import type { Mirror } from '../../mirror/mirror.js';
import { SigningTrial } from '../../mirror/signing-trial.js';
import { checkCommits } from './check-commits.js';
import { checkCatalogNeighbours, checkContent } from './check-content.js';
import { canAskForge, checkForge } from './check-forge.js';
import { checkPush } from './check-push.js';
import { failure, failuresOf, type Finding, ok, warning } from './findings.js';

type Further = (check: string, mirror: Mirror, base: Base) => Promise<Finding[]>;

const ACCESS_FIX =
  'Check the address, and give git credentials for it: FORGE_TOKEN, a credential helper or an SSH key.';

@Injectable()
class RepositoryChecks {
  constructor(
    private readonly mirrors: MirrorRegistry,
    private readonly signing: SigningTrial,
    private readonly settings: Settings,
    private readonly profile: Profile,
    @Optional() private readonly forges?: Forges,
  ) {}

  async all(pool: PoolConfig): Promise<Finding[]> {
    const { repositories, neighbours, superproject } = pool;
    await this.mirrors.register(repositories);
    const findings = await Promise.all([
      ...repositories.map((repository) => this.repository(pool, repository)),
      superproject && neighbours.length > 0
        ? this.fetched('superproject', superproject.source, superproject.ref, (_check, mirror, base) =>
            this.pins(pool, mirror, base),
          )
        : [],
    ]);
    return findings.flat();
  }

  private async repository(pool: PoolConfig, repository: RepositoryConfig): Promise<Finding[]> {
    const { source, baseRef, key, directory } = repository;
    // Git gets an app's token only once the forge is open. A failure shows in the checks below.
    if (source.kind === 'forge') await this.forges?.open(source.url).catch(() => undefined);
    return this.fetched(
      `repository ${key ?? directory}`,
      source,
      baseRef,
      async (check, mirror, { commit, branch }) => [
        await checkPush(check, repository, mirror, commit),
        ...(this.forges ? await checkForge(check, this.forges, this.settings, mirror, branch) : []),
        ...(await checkCommits(check, this.signing, this.settings, mirror, commit)),
        ...(await checkContent(check, this.settings, mirror, commit, this.profile.checks)),
        ...(await checkCatalogNeighbours(check, pool, repository, mirror, commit)),
      ],
    );
  }

  private async fetched(
    check: string,
    source: RepositorySource,
    ref: string,
    further: Further,
  ): Promise<Finding[]> {
    try {
      const mirror = await this.mirrors.open(source);
      const base = await resolveBase(mirror, { ref });
      if (base.staleBecause)
        return [failure(check, `Its forge cannot be read: ${base.staleBecause}`, ACCESS_FIX)];
      const message = `${base.branch ?? ref} is at ${base.commit.slice(0, 12)}, in the mirror ${mirror.gitDir}.`;
      return [ok(check, message), ...(await further(check, mirror, base))];
    } catch (error) {
      return unusable(check, source, error);
    }
  }

  private async pins(pool: PoolConfig, superproject: Mirror, { commit }: Base): Promise<Finding[]> {
    const findings = pool.neighbours.map(async ({ path, source }) => {
      const check = `neighbour ${path}`;
      const pin = /^160000 commit (\w+)/.exec(await superproject.ask('ls-tree', commit, '--', path))?.[1];
      if (!pin) {
        const fix = 'Name the neighbour by the path of its submodule, or add one there.';
        return failure(check, `The superproject has no submodule at ${path}.`, fix);
      }
      try {
        if (await (await this.mirrors.open(source)).obtain(pin))
          return ok(check, `Pinned at ${pin.slice(0, 12)}.`);
        return failure(
          check,
          `The pinned commit ${pin} cannot be fetched.`,
          "Push it to the neighbour's forge, or move the pin.",
        );
      } catch (error) {
        return unusable(check, source, error);
      }
    });
    return (await Promise.all(findings)).flat();
  }
}

@Module({ imports: [MirrorModule], providers: [RepositoryChecks] })
class RepositoryChecksModule {}

/** Opens and fetches each mirror as a runner would, so a missing one is cloned. Nothing on a forge changes. */
export async function checkRepositories(
  shared: Imports,
  { pool, executor }: Profile,
  settings: Settings,
): Promise<Finding[]> {
  if (!pool) {
    if (executor.kind === 'skills') return [];
    const fix = 'Give --repo, or set CONTROL_PLANE_AGENT_REPO or workingCopy in the Agent description.';
    return [warning('repository', 'None is named, so no work would be committed or pushed.', fix)];
  }
  const checks = { module: RepositoryChecksModule, imports: canAskForge(settings) ? [ForgeModule] : [] };
  return withContext([...shared, checks], (context) => context.get(RepositoryChecks).all(pool)).catch(
    (error: unknown) => failuresOf('repository', error, 'Correct it, and run this again.'),
  );
}

function unusable(check: string, source: RepositorySource, error: unknown): Finding[] {
  const remote = source.kind === 'forge' && !new RemoteAddress(source.url).localPath;
  const fromGit = remote && !(error instanceof SettingsError) && error instanceof Error && error.cause;
  if (fromGit) return [failure(check, `It cannot be cloned: ${messageOf(fromGit)}`, ACCESS_FIX)];
  return failuresOf(check, error, ACCESS_FIX);
}
