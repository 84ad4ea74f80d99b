import { join } from 'node:path';
import type { PoolConfig } from './profile.js';
import type { Settings } from './settings.js';

export function poolFolders({ pool, host }: Settings): Pick<PoolConfig, 'root' | 'mirrorsDir'> {
  const root = pool.root ?? join(host.dataDir, 'worktrees');
  return { root, mirrorsDir: pool.mirrors ?? join(root, '.mirrors') };
}

/** Holds what belongs to a runner but not in a copy: inputs, raw logs, the record of its session. */
export function runtimeFolder({ agent, host }: Settings, pool: PoolConfig | null): string {
  return agent.runtimeDir ?? (pool ? join(pool.root, '.runtime') : join(host.dataDir, 'runtime'));
}
