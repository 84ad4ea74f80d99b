import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { NestFactory } from '@nestjs/core';
import { onTestFinished } from 'vitest';
import { SharedModule } from '../../src/modules/host/context.js';
import type { PoolConfig, RepositoryConfig } from '../../src/modules/config/profile.js';
import { PublishModule } from '../../src/modules/publish/publish.module.js';
import { Publisher } from '../../src/modules/publish/publisher.js';
import { DiskBudget } from '../../src/modules/workspace/budget/disk-budget.js';
import { PoolStatus } from '../../src/modules/workspace/pool-status.js';
import { Housekeeping } from '../../src/modules/workspace/budget/housekeeping.js';
import { TreeMarks } from '../../src/modules/workspace/tree-marks.js';
import type { Workspace } from '../../src/modules/workspace/workspace.js';
import type { AcquireRequest } from '../../src/modules/workspace/workspace-types.js';
import { WorkspacePool } from '../../src/modules/workspace/workspace-pool.js';
import { testCore } from '../support/core.js';

/** Built from pieces, so that no scanner takes this file for a leak. */
export const TOKEN = ['ghp', 'x7Kq2mVb9LsT4wYh8NcR1dZf6GpJ3eUa5oXi'].join('_');

export const repositoryAt = (url: string, more: Partial<RepositoryConfig> = {}): RepositoryConfig => ({
  key: null,
  aliases: [],
  source: { kind: 'forge', url },
  directory: 'service',
  baseRef: 'HEAD',
  publish: true,
  ...more,
});

/** Runs a shell script as an agent would: in the folder, with no git settings but the repository's own. */
export const sh = (cwd: string, script: string) =>
  execFileSync('sh', ['-ec', script], {
    cwd,
    env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' },
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

/** The real modules, with the pool in `<folder>/data/worktrees`, where the command looks for it too. */
export async function openPool(
  folder: string,
  repository: RepositoryConfig | string,
  env: Record<string, string> = {},
  more: Partial<PoolConfig> = {},
) {
  const root = join(folder, 'data/worktrees');
  const first = typeof repository === 'string' ? repositoryAt(repository) : repository;
  const config = {
    root,
    mirrorsDir: join(root, '.mirrors'),
    repositories: [first],
    repositoryField: null,
    neighbours: [],
    superproject: null,
    ...more,
  };
  const core = testCore(folder, { CONTROL_PLANE_AGENT_MIN_FREE_DISK: '1MB', ...env });
  const imports = [SharedModule.forRoot(core), PublishModule];
  const app = await NestFactory.createApplicationContext(
    { module: class Root {}, imports },
    { logger: false, abortOnError: false },
  );
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= app.close());
  onTestFinished(close);
  await app.get(Housekeeping).attach(config);
  const [pool, publisher] = [app.get(WorkspacePool), app.get(Publisher)];

  const acquire = (publicId: string, request: Partial<AcquireRequest> = {}) =>
    pool.acquire({ publicId, pool: config, repository: first, ...request });
  const release = async (workspace: Workspace, outcome: 'succeeded' | 'kept') => {
    await pool.release(workspace, outcome);
    await app.get(DiskBudget).settle();
  };
  /** One attempt, as the runner makes it. A hold is answered, not thrown. */
  const attempt = async (publicId: string, script: string, request: Partial<AcquireRequest> = {}) => {
    const workspace = await acquire(publicId, request);
    let outcome: 'succeeded' | 'kept' = 'kept';
    try {
      const output = sh(workspace.path, script);
      const evidence = await publisher.commit(workspace, { title: 'Do it' }).catch((error) => {
        if (!error.code) throw error;
        return { hold: error.code as string, message: error.message as string };
      });
      if ('hold' in evidence) return { workspace, output, ...evidence } as any;
      const publication = await publisher.push(workspace, evidence, { confirm: async () => {} });
      if (['published', 'no_changes', 'no_remote'].includes(publication.status)) outcome = 'succeeded';
      return { workspace, output, ...evidence, ...publication } as any;
    } finally {
      await release(workspace, outcome);
    }
  };
  /** An attempt that fails before the commit. */
  const abandon = async (publicId: string, script: string) => {
    const workspace = await acquire(publicId);
    sh(workspace.path, script);
    await release(workspace, 'kept');
    return workspace;
  };
  const mirror = join(root, '.mirrors/service.git');
  return {
    root,
    mirror,
    pool,
    config,
    poolStatus: app.get(PoolStatus),
    publisher,
    acquire,
    release,
    attempt,
    abandon,
    close,
    logged: core.logged,
    marks: app.get(TreeMarks),
    housekeeping: app.get(Housekeeping),
    app,
  };
}

/** `CPA_SEEDS=100` runs more. */
export const SEEDS = Array.from({ length: Number(process.env.CPA_SEEDS ?? 3) }, (_, at) => at + 1);

/** Answers a function that picks one of some items. */
export function seeded(seed: number) {
  let state = seed * 2654435761;
  return <Item>(items: readonly Item[]) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[(state >>> 8) % items.length];
  };
}
