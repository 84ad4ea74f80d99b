import { join } from 'node:path';
import type { PoolConfig } from './profile.js';
import type { Settings } from './settings.js';

export function poolFolders({ pool, host }: Settings): Pick<PoolConfig, 'root' | 'mirrorsDir'> {
  const root = pool.root ?? join(host.dataDir, 'worktrees');
  return { root, mirrorsDir: pool.mirrors ?? join(root, '.mirrors') };
}

/** Where one runner's files lie. */
export class RunnerPaths {
  /** Holds what belongs to a runner but not in a copy: inputs, raw logs, the record of its session. */
  readonly runtime: string;

  constructor(
    { agent, host }: Settings,
    /** Null when the adapter works in the process's own folder. */
    readonly pool: PoolConfig | null,
    /** Entry points, packages and paths. */
    readonly localSkills: readonly string[] = [],
  ) {
    this.runtime = agent.runtimeDir ?? (pool ? join(pool.root, '.runtime') : join(host.dataDir, 'runtime'));
  }
}
