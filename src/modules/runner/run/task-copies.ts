import { Injectable } from '@nestjs/common';
import { selectRepository } from '../../config/select-repository.js';
import { hasCode, SettingsError } from '../../errors/errors.js';
import { RunFailure } from '../../errors/failure-table.js';
import type { RunnerFile } from '../../config/runner-file.js';
import type { Task } from '../../protocol/tasks.js';
import { ContainedProcesses } from '../../process/contained-processes.js';
import { WorkspacePool } from '../../workspace/workspace-pool.js';
import type { Workspace } from '../../workspace/workspace.js';
import type { AcquireRequest, ReadBaseFile } from '../../workspace/workspace-types.js';
import { RunnerPool } from '../runner-pool.js';

const RUNNER_FILE = '.agents/runner.yaml';
const LARGEST_RUNNER_FILE = 256 * 1024;

/** Null when the fork point has none. The task's own branch has no say in how it is set up and checked. */
export async function readRunnerFile(readBaseFile: ReadBaseFile): Promise<RunnerFile | null> {
  const tooLarge = new RunFailure('runner_config_invalid', `${RUNNER_FILE} is larger than 256 KiB.`);
  const bytes = await readBaseFile(RUNNER_FILE).catch((error: unknown) => {
    throw hasCode(error, 'file_too_large') ? tooLarge : error;
  });
  if (!bytes) return null;
  if (bytes.length > LARGEST_RUNNER_FILE) throw tooLarge;
  const { parseRunnerFile } = await import('../../config/runner-file.js');
  return parseRunnerFile(new TextDecoder().decode(bytes));
}

/** Gets a task the copy that its fields ask for. */
@Injectable()
export class TaskCopies {
  constructor(
    private readonly pool: WorkspacePool,
    private readonly runnerPool: RunnerPool,
    private readonly processes: ContainedProcesses,
  ) {}

  async acquire(
    { publicId, customFields, claimEpoch }: Task,
    options: Pick<
      AcquireRequest,
      'signal' | 'previousRepositoryKey' | 'earlierBases' | 'runnerFileFailed'
    > = {},
  ): Promise<Workspace> {
    const pool = this.runnerPool.config;
    if (!pool) throw new SettingsError('The runner has no repository.');
    const repository = selectRepository(pool, customFields);
    const { baseBranch = null } = customFields;
    if (baseBranch !== null && typeof baseBranch !== 'string') {
      throw new RunFailure(
        'invalid_base_branch',
        "The task's field baseBranch must be the name of a branch.",
      );
    }
    // The agent of a runner that was killed may still be writing there.
    if (claimEpoch > 0) await this.processes.reap(publicId);
    return this.pool.acquire({
      ...options,
      publicId,
      pool,
      repository,
      baseBranch,
      processes: this.processes,
      chooseNeighbours: async (readBaseFile) => (await readRunnerFile(readBaseFile))?.neighbours ?? [],
    });
  }
}
