import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { StagingRepository } from '../../../src/modules/workspace/staging/staging-repository.js';
import { TreeRestorer } from '../../../src/modules/workspace/task-folder/tree-restorer.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { openPool, sh, TOKEN } from '../pool.js';

const COMMIT = 'git add -A && git commit -qm Work';

describe("a commit of the agent's that was about to be replaced", () => {
  const open = async (files?: Record<string, string>) => {
    const folder = scratch();
    const forge = createForge(folder, 'service', files);
    onTestFinished(() => void vi.restoreAllMocks());
    const pool = await openPool(folder, forge.path);
    // A task folder that seems to hold no work gives way to one on the new base.
    const workAfterBaseMoves = async () => {
      forge.commit({ 'later.txt': 'later\n' });
      const workspace = await pool.acquire('T-1');
      await pool.release(workspace, 'kept');
      return readFileSync(join(workspace.path, 'work.txt'), 'utf8');
    };
    return { forge, workAfterBaseMoves, ...pool };
  };

  it('is kept when its squash does not land', async () => {
    const { acquire, release, publisher, workAfterBaseMoves } = await open({
      '.agents/runner.yaml': 'version: 1\ncommit: { squash: true }\n',
    });
    const workspace = await acquire('T-1');
    sh(workspace.path, `echo work > work.txt; ${COMMIT}`);
    vi.spyOn(StagingRepository.prototype, 'moveTo').mockRejectedValueOnce(new Error('Cut off'));
    await expect(publisher.commit(workspace, { title: 'Do it' })).rejects.toThrow('Cut off');
    await release(workspace, 'kept');
    expect(await workAfterBaseMoves()).toBe('work\n');
  });

  it('is kept when the gate holds it, and it is not carried onto a rewritten base', async () => {
    const { forge, abandon, acquire, workAfterBaseMoves } = await open();
    forge.commit({ 'purged.txt': 'purged\n' });
    await abandon('T-1', `echo work > work.txt; echo ${TOKEN} > token.txt; ${COMMIT}`);
    git(forge.checkout, 'reset', '-q', '--hard', forge.first);
    git(forge.checkout, 'push', '-q', '--force', 'origin', 'main');
    vi.spyOn(TreeRestorer.prototype, 'plan').mockRejectedValueOnce(new Error('Cut off'));
    await expect(acquire('T-1')).rejects.toThrow('Cut off');
    expect(await workAfterBaseMoves()).toBe('work\n');
  });
});
