import type { DynamicModule } from '@nestjs/common';
import { messageOf, SettingsError } from '../../errors/errors.js';
import type { PoolConfig, Profile, RepositoryConfig, RepositorySource } from '../../config/profile.js';
import type { Settings } from '../../config/settings.js';
import { ForgeModule } from '../../forge/forge.module.js';
import { Forges } from '../../forge/forges.js';
import { withContext } from '../../host/context.js';
import { type Base, resolveBase } from '../../mirror/base.js';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { RemoteAddress } from '../../mirror/remote-address.js';
import type { MirrorServices } from '../../mirror/remote-connection.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import type { Mirror } from '../../mirror/mirror.js';
import { checkCommits } from './check-commits.js';
import { checkCatalogNeighbours, checkContent } from './check-content.js';
import { canAskForge, checkForge } from './check-forge.js';
import { checkPush } from './check-push.js';
import { failure, failuresOf, type Finding, ok, warning } from './findings.js';

type Further = (check: string, mirror: Mirror, base: Base) => Promise<Finding[]>;

const ACCESS_FIX =
  'Check the address, and give git credentials for it: FORGE_TOKEN, a credential helper or an SSH key.';

/** Opens and fetches each mirror as a runner would, so a missing one is cloned. Nothing on a forge changes. */
export async function checkRepositories(
  shared: DynamicModule,
  { pool, executor, checks }: Profile,
  settings: Settings,
): Promise<Finding[]> {
  if (!pool) {
    if (executor.kind === 'skills') return [];
    const fix = 'Give --repo, or set CONTROL_PLANE_AGENT_REPO or workingCopy in the Agent description.';
    return [warning('repository', 'None is named, so no work would be committed or pushed.', fix)];
  }
  const asksForge = canAskForge(settings);
  return withContext([shared, MirrorModule, ...(asksForge ? [ForgeModule] : [])], async (context) => {
    const mirrors = context.get(MirrorRegistry);
    await mirrors.register(pool.repositories);
    return new RepositoryChecks(
      mirrors,
      mirrors.services,
      pool,
      checks,
      asksForge ? context.get(Forges) : null,
    ).all();
  }).catch((error: unknown) => failuresOf('repository', error, 'Correct it, and run this again.'));
}

class RepositoryChecks {
  constructor(
    private readonly mirrors: MirrorRegistry,
    private readonly services: MirrorServices,
    private readonly pool: PoolConfig,
    private readonly runsChecks: boolean,
    private readonly forges: Forges | null,
  ) {}

  async all(): Promise<Finding[]> {
    const { repositories, neighbours, superproject } = this.pool;
    const findings = await Promise.all([
      ...repositories.map((repository) => this.repository(repository)),
      superproject && neighbours.length > 0
        ? this.fetched('superproject', superproject.source, superproject.ref, (...given) =>
            this.pins(...given),
          )
        : [],
    ]);
    return findings.flat();
  }

  private async repository(repository: RepositoryConfig): Promise<Finding[]> {
    const { source, baseRef, key, directory } = repository;
    // Git gets an app's token only once the forge is open. A failure shows in the checks below.
    if (source.kind === 'forge') await this.forges?.open(source.url).catch(() => undefined);
    return this.fetched(
      `repository ${key ?? directory}`,
      source,
      baseRef,
      async (check, mirror, { commit, branch }) => [
        await checkPush(check, repository, mirror, commit),
        ...(this.forges ? await checkForge(check, this.forges, this.services.settings, mirror, branch) : []),
        ...(await checkCommits(check, this.services, mirror, commit)),
        ...(await checkContent(check, this.services.settings, mirror, commit, this.runsChecks)),
        ...(await checkCatalogNeighbours(check, this.pool, repository, mirror, commit)),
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

  private async pins(_check: string, superproject: Mirror, { commit }: Base): Promise<Finding[]> {
    const findings = this.pool.neighbours.map(async ({ path, source }) => {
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

function unusable(check: string, source: RepositorySource, error: unknown): Finding[] {
  const remote = source.kind === 'forge' && !new RemoteAddress(source.url).localPath;
  const fromGit = remote && !(error instanceof SettingsError) && error instanceof Error && error.cause;
  if (fromGit) return [failure(check, `It cannot be cloned: ${messageOf(fromGit)}`, ACCESS_FIX)];
  return failuresOf(check, error, ACCESS_FIX);
}
