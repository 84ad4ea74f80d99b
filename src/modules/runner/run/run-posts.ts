import { Injectable } from '@nestjs/common';
import { hasCode, messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { ArtifactBody } from '../../protocol/artifacts.js';
import type { JsonObject } from '../../protocol/common.js';
import type { Attempt } from './attempt.js';
import { RunStop } from './run-stop.js';

const USAGE_RETRY_SECONDS = 10;

/**
 * What a run tells the server along the way. Nothing is sent once the lease is lost. The server does not fence
 * artifacts and comments, so the caller confirms the claim before those.
 */
@Injectable()
export class RunPosts {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly log: Log,
  ) {}

  /** It is fenced, so it also confirms the claim. */
  async workspaceCheckpoint({ run, lease }: Attempt, data: JsonObject): Promise<void> {
    try {
      await this.client.runs.checkpoint(
        run.id,
        { kind: 'execution.workspace', data },
        { signal: lease.signal },
      );
    } catch (error) {
      if (!hasCode(error, 'budget_exceeded')) throw error;
      await lease.confirm();
    }
  }

  /**
   * Money that is spent is recorded however the run goes on: a cancel carries no output, and a runner may be killed.
   * So this alone is sent after the lease is lost too. Never rejects.
   */
  async usage({ run, usage }: Attempt): Promise<void> {
    if (!usage.costUsd && !usage.inputTokens && !usage.outputTokens) return;
    await this.client.runs
      .checkpoint(run.id, { kind: 'usage', data: { ...usage } }, { retry: USAGE_RETRY_SECONDS })
      .catch((error: unknown) =>
        this.log.info('The usage could not be posted', { reason: messageOf(error) }),
      );
  }

  async artifact({ task, run, lease }: Attempt, artifact: ArtifactBody): Promise<void> {
    await this.client.artifacts.create(
      { ...artifact, task: task.id, runId: run.id },
      { signal: lease.signal },
    );
  }

  /** The report and the transcript. Finished work does not fail for want of them. */
  async turnArtifacts(attempt: Attempt): Promise<void> {
    const { artifacts } = attempt;
    attempt.artifacts = [];
    await Promise.all(
      artifacts.map((body) => this.optional(attempt, body.type, this.artifact(attempt, body))),
    );
  }

  async comment(attempt: Attempt, body: string): Promise<void> {
    const { task, run, lease } = attempt;
    const post = this.client.tasks.comment(task.id, { body, runId: run.id }, { signal: lease.signal });
    await this.optional(attempt, 'comment', post);
  }

  /** Never rejects. A refusal which shows that the task is no longer ours stops the run. */
  async optional<Result>({ lease }: Attempt, what: string, post: Promise<Result>): Promise<Result | null> {
    try {
      return await post;
    } catch (error) {
      const stop = RunStop.fromRefusal(error);
      if (stop) lease.lose(stop);
      if (!lease.signal.aborted)
        this.log.warn(`The ${what} could not be posted`, { reason: messageOf(error) });
      return null;
    }
  }
}
