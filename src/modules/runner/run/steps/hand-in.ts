import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { RunFailure } from '../../../errors/failure-table.js';
import { Log } from '../../../logging/log.js';
import type { JsonObject } from '../../../protocol/common.js';
import type { Evidence, Publication } from '../../../publish/evidence.js';
import { Publisher } from '../../../publish/publisher.js';
import type { Workspace } from '../../../workspace/workspace.js';
import type { Attempt } from '../attempt.js';
import { checkNotes, redChecksComment, summaryOf, withNotes } from '../report-text.js';
import { RunEnd } from '../run-end.js';
import { RunPosts } from '../run-posts.js';
import { Steering } from '../steering.js';
import { Watchdog } from '../watchdog.js';
import type { ChecksReport } from './checks.js';
import { Unpublished } from './unpublished.js';

/** What a hand-in needs beside the copy. It is stored until the hand-in has succeeded. */
export interface FinishedWork {
  /** The attempt that did the work. */
  readonly attempt: number;
  readonly checks: ChecksReport | null;
  /** What people had said when the agent began, as `wordsOf` gives it. */
  readonly heard?: readonly string[];
  /** The agent's summary, for the run that makes up for the push. */
  readonly summary?: string;
  /** A person did the work. */
  readonly submitted?: boolean;
}

/** Commits, pushes, posts the evidence and succeeds the run. */
@Injectable()
export class HandIn {
  constructor(
    private readonly publisher: Publisher,
    private readonly end: RunEnd,
    private readonly posts: RunPosts,
    private readonly watchdog: Watchdog,
    private readonly steering: Steering,
    private readonly unpublished: Unpublished,
    private readonly log: Log,
  ) {}

  /** Answers why the claim is to be released, or null when completing the task has released it. */
  async run(attempt: Attempt, work: FinishedWork): Promise<string | null> {
    const { workspace } = attempt;
    if (!workspace) return this.withoutCopy(attempt);

    const evidence = await this.commit(attempt, workspace, work);
    if (work.submitted && evidence.head === null) throw nothingToSubmit(workspace);
    const publication = await this.publish(attempt, workspace, evidence, work);
    await this.checkpoint(attempt, publication);
    const output = {
      branch: workspace.branch,
      commit: evidence.head,
      published: publication.published,
      diffstat: evidence.diffstat,
      ...(work.checks && { checks: work.checks }),
    };
    const evidencePosts = this.report(attempt, publication, work);
    if (!('message' in publication)) return this.finish(attempt, output, evidencePosts);
    await evidencePosts;
    return this.unpublished.close(attempt, publication, output);
  }

  /** The work is on the forge by now, so what has been said meanwhile gets a run of its own. */
  private async finish(attempt: Attempt, output: JsonObject, posts: Promise<void>): Promise<string | null> {
    if (!(await this.steering.hasUnreadAfter(attempt, posts))) return this.complete(attempt, output);
    await this.end.report(attempt, { outcome: 'succeeded', output, leaveOpen: true });
    this.log.info('Run succeeded, and the task is queued again for a new message', { commit: output.commit });
    return 'new_message';
  }

  async complete(attempt: Attempt, output: JsonObject): Promise<null> {
    await this.end.report(attempt, { outcome: 'succeeded', output });
    this.log.info('Run succeeded', {
      branch: output.branch,
      commit: output.commit,
      published: output.published,
    });
    return null;
  }

  private async withoutCopy(attempt: Attempt): Promise<string | null> {
    attempt.enter('report');
    await this.confirm(attempt);
    return this.finish(attempt, {}, this.posts.turnArtifacts(attempt));
  }

  private async commit(attempt: Attempt, workspace: Workspace, { checks }: FinishedWork): Promise<Evidence> {
    attempt.enter('commit');
    const evidence = await this.publisher.commit(workspace, {
      title: attempt.task.title,
      signal: attempt.lease.signal,
    });
    attempt.artifacts = attempt.artifacts.map((artifact) =>
      withNotes(artifact, [...workspace.notes, ...attempt.notes, ...evidence.notes, ...checkNotes(checks)]),
    );
    return evidence;
  }

  private publish(
    attempt: Attempt,
    workspace: Workspace,
    evidence: Evidence,
    work: FinishedWork,
  ): Promise<Publication> {
    attempt.enter('publish');
    return this.publisher.push(workspace, evidence, {
      confirm: async () => {
        await this.confirm(attempt);
        // The report and the transcript go out beside the push, once that has started.
        attempt.pending.push(setImmediate().then(() => this.posts.turnArtifacts(attempt)));
      },
      memo: { ...work, summary: work.summary ?? summaryOf(attempt.artifacts) },
      signal: attempt.lease.signal,
    });
  }

  /** Work that is finished is handed in even while the runner shuts down, but not against a person's word. */
  private async confirm(attempt: Attempt): Promise<void> {
    const [stop] = await Promise.all([this.watchdog.askServer(attempt), attempt.lease.confirm()]);
    if (stop) throw stop;
  }

  /** It is fenced, so it comes before the artifacts, which are not. */
  private async checkpoint(attempt: Attempt, { checkpoint }: Publication): Promise<void> {
    attempt.enter('report');
    await Promise.all(attempt.pending);
    await this.posts.workspaceCheckpoint(attempt, checkpoint);
  }

  private async report(
    attempt: Attempt,
    publication: Publication,
    { checks, summary }: FinishedWork,
  ): Promise<void> {
    const { artifact } = publication;
    const isFinal = !('message' in publication);
    if (summary && isFinal) {
      attempt.artifacts = [
        { type: 'report', name: `summary for ${attempt.task.publicId}`, content: { summary } },
      ];
    }
    await Promise.all([
      this.posts.turnArtifacts(attempt),
      artifact &&
        this.posts.artifact(attempt, {
          ...artifact,
          metadata: { ...artifact.metadata, ...(checks && { checks }) },
        }),
      isFinal && checks?.status === 'failed' && this.posts.comment(attempt, redChecksComment(checks)),
    ]);
  }
}

function nothingToSubmit({ branch }: Workspace): RunFailure {
  return new RunFailure(
    'nothing_to_submit',
    `${branch} has nothing that its base lacks. Push the work to that branch, and submit the task again.`,
  );
}
