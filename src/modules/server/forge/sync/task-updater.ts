import { Injectable } from '@nestjs/common';
import { addArtifact } from '../../artifacts/artifacts.js';
import { withdrawVerification } from '../../review/attempts.js';
import { Verifier } from '../../review/verifier.js';
import { Database } from '../../store/database.js';
import { INTERNAL } from '../../store/records.js';
import { addServiceComment } from '../../tasks/comments.js';
import { revise } from '../../tasks/lifecycle.js';
import type { ForgeSession } from '../forge-session.js';
import { FROM_FORGE, isActive, openAttempt } from '../links.js';
import { ciOf } from './ci.js';
import { Endings } from './endings.js';
import { Feedback } from './feedback.js';
import type { Observation } from './forge-reader.js';
import type { Update } from './update.js';

/** Brings a task in line with what its forge says, in one transaction, so that nothing is half dealt with. */
@Injectable()
export class TaskUpdater {
  constructor(
    private readonly database: Database,
    private readonly endings: Endings,
    private readonly feedback: Feedback,
    private readonly verifier: Verifier,
  ) {}

  apply(session: ForgeSession, seen: Observation): Promise<void> {
    return this.database.transact(async (uow) => {
      const task = await uow.tasks.lock(seen.task.id);
      const stored = await uow.forgeLinks.get(task.id);
      const update: Update = { uow, task, link: { ...stored } };
      const { link } = update;
      const { head, branch } = task.claimEpoch === seen.task.claimEpoch ? seen : { head: null, branch: null };

      await this.endings.apply(update, seen);
      if (seen.pullRequest?.state === 'open')
        link.ci = ciOf(link, seen.pullRequest.head, seen.checks, uow.now);
      link.conflicts = head?.conflicts != null;
      // The pull request's text and its draft state tell of it, so they are written anew.
      if (branch && branch.purged !== link.purged)
        Object.assign(link, { purged: branch.purged, describedRunId: null });
      if (head) await this.followPush(update, head.commit);
      await this.feedback.apply(update, session, seen.said, head);
      await uow.forgeLinks.update(stored, { ...link, active: isActive(update.task, link) });
    }, FROM_FORGE);
  }

  /** A person's push takes the place of the commit under review. An approval does not pass to it. */
  private async followPush(update: Update, commit: string): Promise<void> {
    const { uow, task } = update;
    const attempt = await openAttempt(uow, task);
    const commitId = attempt?.[INTERNAL].commitId;
    if (!attempt?.triggerRef || !commitId || attempt.skillInvocationId) return;
    const { metadata, runId } = await uow.artifacts.get(commitId);
    if (metadata.commit === commit) return;
    await addArtifact(uow, task, {
      type: 'commit',
      name: `${String(metadata.branch)}@${commit.slice(0, 12)}`,
      uri: `git:${commit}`,
      runId: runId ?? undefined,
      supersedesArtifactId: commitId,
      metadata: { ...metadata, commit },
    });
    await addServiceComment(
      uow,
      task,
      `Someone has pushed ${commit.slice(0, 12)} to the branch. The review is now of that commit.`,
    );
    const withdrawn = await revise(uow, task, await withdrawVerification(uow, task));
    update.task = await this.verifier.handIn(uow, withdrawn, await uow.runs.get(attempt.triggerRef));
  }
}
