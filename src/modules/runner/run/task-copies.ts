import { Injectable } from '@nestjs/common';
import { selectRepository } from '../../config/select-repository.js';
import { SettingsError } from '../../errors/errors.js';
import { RunFailure } from '../../errors/failure-table.js';
import { readRunnerFile } from '../../config/read-runner-file.js';
import { Settings } from '../../config/settings.js';
import { whyNotAhead } from '../../config/setup-ahead.js';
import type { Base } from '../../mirror/base.js';
import type { Task } from '../../protocol/tasks.js';
import { ContainedProcesses } from '../../process/contained-processes.js';
import { WorkspacePool } from '../../workspace/workspace-pool.js';
import type { Workspace } from '../../workspace/workspace.js';
import type { AcquireRequest, SpareOrder } from '../../workspace/workspace-types.js';
import { RunnerPool } from '../runner-pool.js';

/** Gets a task the copy that its fields ask for. */
@Injectable()
export class TaskCopies {
  constructor(
    private readonly pool: WorkspacePool,
    private readonly runnerPool: RunnerPool,
    private readonly processes: ContainedProcesses,
    private readonly settings: Settings,
  ) {}

  /** What the pool asks of a runner about any copy: what its runner file says, and a sandbox for its filters. */
  get readers(): Pick<SpareOrder, 'processes' | 'chooseNeighbours' | 'setupAhead'> {
    return {
      processes: this.processes,
      chooseNeighbours: async (readBaseFile) => (await readRunnerFile(readBaseFile))?.neighbours ?? [],
      setupAhead: async (readBaseFile) => {
        const file = await readRunnerFile(readBaseFile);
        if (!file?.setup || whyNotAhead(this.settings, file)) return null;
        return { command: file.setup, inputs: file.setupInputs };
      },
    };
  }

  /** Begins the fetch that `acquire` needs. What goes wrong is thrown there. */
  fetchBase(task: Task, signal: AbortSignal): Promise<Base> {
    const fetch = async (): Promise<Base> => this.pool.fetchBase({ ...this.choiceOf(task), signal });
    const base = fetch();
    base.catch(() => undefined);
    return base;
  }

  async acquire(
    task: Task,
    options: Pick<
      AcquireRequest,
      | 'signal'
      | 'baseFetch'
      | 'previousRepositoryKey'
      | 'earlierBases'
      | 'runnerFileFailed'
      | 'resumesSession'
    > = {},
  ): Promise<Workspace> {
    const { publicId, claimEpoch } = task;
    const choice = this.choiceOf(task);
    // The agent of a runner that was killed may still be writing there.
    if (claimEpoch > 0) await this.processes.reap(publicId);
    const workspace = await this.pool.acquire({
      ...options,
      ...this.readers,
      ...choice,
    });
    await this.processes.privateFolders.borrow(publicId, workspace.spare).catch(async (error: unknown) => {
      await this.pool.release(workspace, 'kept');
      throw error;
    });
    return workspace;
  }

  private choiceOf({
    publicId,
    customFields,
  }: Task): Pick<AcquireRequest, 'publicId' | 'pool' | 'repository' | 'baseBranch'> {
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
    return { publicId, pool, repository, baseBranch };
  }
}
