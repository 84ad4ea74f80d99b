import { Injectable } from '@nestjs/common';
import type { Briefing } from '../../../adapter/briefing/briefing.js';
import { TaskModels } from '../../../adapter/task-models.js';
import { TurnRunner } from '../../../adapter/turn-runner.js';
import { RunFailure } from '../../../errors/failure-table.js';
import type { PoolConfig } from '../../../config/profile.js';
import { readRunnerFile } from '../../../config/read-runner-file.js';
import type { RunnerFile } from '../../../config/runner-file.js';
import { ControlPlaneClient } from '../../../control-plane/control-plane-client.js';
import { isObjectId } from '../../../git/ref-names.js';
import { reservePorts } from '../../../process/run-ports.js';
import type { JsonObject } from '../../../protocol/common.js';
import type { Workspace } from '../../../workspace/workspace.js';
import { BackOff } from '../../intake/back-off.js';
import { RunnerPool } from '../../runner-pool.js';
import type { Attempt } from '../attempt.js';
import { hasNewWords } from '../peoples-words.js';
import { RunPosts } from '../run-posts.js';
import { TaskCopies } from '../task-copies.js';
import type { FinishedWork } from './hand-in.js';

/** What a change to `.agents/runner.yaml` on the base can mend. */
const RUNNER_FILE_FAILURES =
  /^(runner_config_invalid|setup_failed|test_services_(not_offered|refused)|service_(template_unavailable|quota_exceeded)|neighbour_unknown|checks_moved_head)\b/;

export interface Prepared {
  readonly briefing: Briefing;
  readonly runnerFile: RunnerFile | null;
  /** Set when an earlier run finished the work and only its push or its hand-in is left. */
  readonly finishedWork: FinishedWork | null;
}

/** Gets the copy and, at the same time, what the prompt needs. */
@Injectable()
export class Prepare {
  constructor(
    private readonly pool: RunnerPool,
    private readonly models: TaskModels,
    private readonly copies: TaskCopies,
    private readonly turns: TurnRunner,
    private readonly backOff: BackOff,
    private readonly posts: RunPosts,
    private readonly client: ControlPlaneClient,
  ) {}

  async run(attempt: Attempt): Promise<Prepared> {
    attempt.enter('prepare');
    this.refuseIfOwedElsewhere(attempt);
    const { task, run, signal } = attempt;
    this.models.check(task);
    const copy = this.pool.config && this.acquire(attempt, this.pool.config);
    const [workspace, briefing] = await Promise.all([
      copy,
      this.turns.brief({ task, run, signal }),
      givePorts(attempt),
    ]);
    if (!workspace) return { briefing, runnerFile: null, finishedWork: null };

    const checkpoint = this.posts.workspaceCheckpoint(attempt, workspace.checkpoint);
    attempt.pending.push(this.posts.optional(attempt, 'checkpoint', checkpoint));
    const finishedWork = this.finishedWork(attempt, workspace, briefing);
    return {
      briefing,
      finishedWork,
      runnerFile: finishedWork ? null : await readRunnerFile(workspace.readBaseFile),
    };
  }

  private async acquire(attempt: Attempt, config: PoolConfig): Promise<Workspace> {
    const { task, history, signal } = attempt;
    const previousRepositoryKey =
      config.repositoryField && history.last ? await this.lastRepositoryKey(attempt) : null;
    const runnerFileFailed = RUNNER_FILE_FAILURES.test(history.last?.failureReason ?? '');
    return (attempt.workspace = await this.copies.acquire(task, {
      signal,
      baseFetch: attempt.baseFetch,
      previousRepositoryKey,
      earlierBases: () => this.earlierBases(attempt),
      runnerFileFailed,
      resumesSession: this.turns.resumes && !!history.last,
    }));
  }

  private async lastRepositoryKey(attempt: Attempt): Promise<string | null> {
    const key = (await this.workspaceCheckpoints(attempt))[0]?.repositoryKey;
    return typeof key === 'string' ? key : null;
  }

  private async earlierBases(attempt: Attempt): Promise<string[]> {
    const checkpoints = await this.workspaceCheckpoints(attempt);
    return checkpoints.flatMap(({ builtOn }) =>
      typeof builtOn === 'string' && isObjectId(builtOn) ? builtOn : [],
    );
  }

  /** Of all the task's runs, the newest first. */
  private async workspaceCheckpoints({ run, signal }: Attempt): Promise<JsonObject[]> {
    const { checkpoints } = await this.client.runs.context(run.id, { signal });
    return checkpoints
      .filter(({ kind }) => kind === 'execution.workspace')
      .sort((a, b) => b.runAttempt - a.runAttempt || b.seq - a.seq)
      .map(({ data }) => data);
  }

  /** Such a task is claimed only once the time for its push is over. */
  private refuseIfOwedElsewhere({ task, history }: Attempt): void {
    if (!history.owed || !this.backOff.isOwedElsewhere(task, history)) return;
    throw new RunFailure(
      'push_owed_expired',
      `Commit ${history.owed.commit.slice(0, 12)} is finished, but the runner that holds it has not pushed it since ` +
        `${history.owed.since}. Bring that runner back and retry the task, or retry it to have the work done again.`,
    );
  }

  /** Work from before the task was last handed in has been reviewed, or done again by another runner. */
  private finishedWork(attempt: Attempt, workspace: Workspace, briefing: Briefing): FinishedWork | null {
    if (!workspace.finished) return null;
    const work = { attempt: Infinity, checks: null, ...(workspace.finished.memo as Partial<FinishedWork>) };
    // New words mean a new turn. The record stays, so that an owed push is still this runner's if that turn fails.
    if (work.attempt > attempt.history.lastHandIn)
      return hasNewWords(attempt, briefing, work.heard) ? null : work;
    workspace.reopen();
    return null;
  }
}

async function givePorts(attempt: Attempt): Promise<void> {
  const reserving = reservePorts();
  attempt.once('finished', () => void reserving.then((ports) => ports?.release()));
  attempt.port = (await reserving)?.first ?? null;
}
