import { existsSync } from 'node:fs';
import { NestFactory } from '@nestjs/core';
import bytes from 'bytes';
import type { Command } from 'commander';
import { ConfigModule } from '../../config/config.module.js';
import { SettingsError } from '../../errors/errors.js';
import { poolFolders } from '../../config/folders.js';
import type { Settings } from '../../config/settings.js';
import { PublishModule } from '../../publish/publish.module.js';
import { PoolAdmin } from '../../workspace/pool-admin.js';
import { commandSettings } from '../command-settings.js';
import { createFoundation } from '../daemon/foundation.js';
import { note, print, printJson, table } from '../output.js';
import { duration } from '../progress.js';

class WorkspaceCommand {}

export async function listWorkspaces({ json }: { json?: boolean }, command: Command): Promise<void> {
  const settings = commandSettings(command);
  const { root } = poolFolders(settings);
  const empty = { root, containers: [], spares: 0, bytes: 0, freeBytes: null };
  const listing = existsSync(root) ? await withAdmin(settings, (admin) => admin.list()) : empty;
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
    `Containers: ${rows.length}, spares: ${listing.spares}, ${size(listing.bytes)} in ${listing.root}${free}.`,
  );
}

export async function removeWorkspace(
  id: string,
  { json, force = false }: { json?: boolean; force?: boolean },
  command: Command,
): Promise<void> {
  const settings = commandSettings(command);
  const { root } = poolFolders(settings);
  if (!existsSync(root))
    throw new SettingsError(
      `There is no pool in ${root}. Set CONTROL_PLANE_AGENT_WORKTREE_ROOT as the runner has it.`,
    );
  const removed = await withAdmin(settings, (admin) => admin.remove(id, force));
  if (json) return printJson(removed);
  for (const loss of removed.lost) note(`Not saved: ${loss}`);
  const where = removed.mirror ? ` Its work is in ${removed.mirror}:` : '';
  print(
    `Removed ${id}.${where}`,
    ...(where ? [removed.branch, ...removed.savedRefs].map((ref) => `  ${ref}`) : []),
  );
}

async function withAdmin<Result>(
  settings: Settings,
  work: (admin: PoolAdmin) => Promise<Result>,
): Promise<Result> {
  const imports = [ConfigModule.forRoot(createFoundation(settings, { level: 'warn' })), PublishModule];
  const context = await NestFactory.createApplicationContext(
    { module: WorkspaceCommand, imports },
    { logger: false, abortOnError: false },
  );
  try {
    return await work(context.get(PoolAdmin));
  } finally {
    await context.close();
  }
}
