import { existsSync } from 'node:fs';
import bytes from 'bytes';
import type { Command } from 'commander';
import type { CoreServices } from '../../config/core-services.js';
import { SettingsError } from '../../errors/errors.js';
import { poolFolders } from '../../config/folders.js';
import { withContext, SharedModule } from '../../host/context.js';
import { startCore } from '../../host/core.js';
import { PublishModule } from '../../publish/publish.module.js';
import { PoolAdmin } from '../../workspace/pool-admin.js';
import { settingsSources } from '../command-settings.js';
import { note, print, printJson, table } from '../output.js';
import { duration } from '../progress.js';

export async function listWorkspaces({ json }: { json?: boolean }, command: Command): Promise<void> {
  const core = await quietCore(command);
  const { root } = poolFolders(core.settings);
  const empty = { root, containers: [], spares: 0, bytes: 0, mirrorBytes: 0, freeBytes: null };
  const listing = existsSync(root) ? await withAdmin(core, (admin) => admin.list()) : empty;
  if (json) return printJson(listing);

  const size = (count: number): string => bytes(count, { decimalPlaces: 1 }) ?? '';
  const rows = listing.containers.map((each) => [
    each.publicId,
    size(each.bytes),
    `${duration(Date.now() - Date.parse(each.lastUsedAt))} ago`,
    each.state,
    each.reasons.join('; ') || 'all its work is saved; it goes when room is needed',
  ]);
  const free = listing.freeBytes === null ? '' : `, ${size(listing.freeBytes)} free`;
  print(
    ...(rows.length > 0
      ? [...table([['TASK', 'SIZE', 'LAST USED', 'STATE', 'WHY IT IS KEPT'], ...rows]), '']
      : []),
    `Task folders: ${rows.length}, spares: ${listing.spares}, ${size(listing.bytes)} in ${listing.root}${free}.`,
    ...(listing.mirrorBytes > 0 ? [`Mirrors take ${size(listing.mirrorBytes)} of that.`] : []),
  );
}

export async function removeWorkspace(
  id: string,
  { json, force = false }: { json?: boolean; force?: boolean },
  command: Command,
): Promise<void> {
  const core = await quietCore(command);
  const { root } = poolFolders(core.settings);
  if (!existsSync(root))
    throw new SettingsError(
      `There is no pool in ${root}. Set CONTROL_PLANE_AGENT_WORKTREE_ROOT as the runner has it.`,
    );
  const removed = await withAdmin(core, (admin) => admin.remove(id, force));
  if (json) return printJson(removed);
  for (const loss of removed.lost) note(`Not saved: ${loss}`);
  const where = removed.mirror ? ` Its work is in ${removed.mirror}:` : '';
  print(
    `Removed ${id}.${where}`,
    ...(where ? [removed.branch, ...removed.savedRefs].map((ref) => `  ${ref}`) : []),
  );
}

function quietCore(command: Command): Promise<CoreServices> {
  return startCore(settingsSources(command), () => ({ level: 'warn' }));
}

function withAdmin<Result>(core: CoreServices, work: (admin: PoolAdmin) => Promise<Result>): Promise<Result> {
  return withContext([SharedModule.forRoot(core), PublishModule], (context) => work(context.get(PoolAdmin)));
}
