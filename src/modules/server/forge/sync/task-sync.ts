import { Injectable } from '@nestjs/common';
import { ForgeFailure } from '../../../adapter/api/forge-api.js';
import { messageOf } from '../../../errors/errors.js';
import { Redactor } from '../../../portability/redactor.js';
import { Database } from '../../store/database.js';
import type { StoredTask } from '../../store/records.js';
import { isUnderVerification } from '../../tasks/task-state.js';
import type { ForgeSession } from '../forge-session.js';
import { changeLink } from '../links.js';
import type { ForgeLink } from '../records.js';
import { writeStatus } from '../status-comment.js';
import { statusOf } from '../text/status-text.js';
import { ForgeReader, type Observation } from './forge-reader.js';
import { PullRequestMerger } from './pull-request-merger.js';
import { PullRequestWriter } from './pull-request-writer.js';
import { TaskUpdater } from './task-updater.js';

const PROBLEM_CHARS = 1000;

const isRefusal = (error: unknown): error is ForgeFailure =>
  error instanceof ForgeFailure && !['unavailable', 'credentials'].includes(error.kind);

/** Makes a task and its forge agree. It goes by what both say now, so it is safe to repeat from any point. */
@Injectable()
export class TaskSync {
  constructor(
    private readonly database: Database,
    private readonly reader: ForgeReader,
    private readonly updater: TaskUpdater,
    private readonly writer: PullRequestWriter,
    private readonly merger: PullRequestMerger,
    private readonly redactor: Redactor,
  ) {}

  async run(session: ForgeSession, taskId: string): Promise<void> {
    if (!(await this.database.view().forgeLinks.find(taskId))) return;
    const refusals: ForgeFailure[] = [];
    /** A write that the forge refuses does not keep the others from being made, nor people from being told. */
    const write = async <Result>(
      step: (task: StoredTask, link: ForgeLink) => Promise<Result>,
    ): Promise<Result | null> =>
      step(...(await this.load(taskId))).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        refusals.push(error);
        return null;
      });

    await write((task, link) => this.writer.open(session, task, link));
    const seen = await this.reader.read(session, ...(await this.load(taskId)));
    await this.updater.apply(session, seen);
    const { pullRequest } = seen;
    if (pullRequest) {
      await write((task, link) => this.merger.cancelMerge(session, task, link, pullRequest));
      await write((task, link) => this.writer.update(session, task, link, pullRequest));
      // Nothing is merged until git has said what the branch would bring with it.
      const isExamined = isUnderVerification(seen.task) && !seen.failure;
      if (isExamined && (await write((task, link) => this.merger.merge(session, task, link, pullRequest))))
        return;
    }
    await this.noteProblem(taskId, refusals[0]);
    await this.tell(session, seen, write);
    await write((_task, link) => this.merger.deleteBranch(session, link));
    const failure = refusals[0] ?? seen.failure;
    if (failure) throw failure;
  }

  /** Puts a failure on show, or takes the last one off. */
  async noteProblem(taskId: string, error: unknown): Promise<void> {
    const problem = error ? this.redactor.text(messageOf(error), PROBLEM_CHARS) : null;
    const link = await this.database.view().forgeLinks.find(taskId);
    if (link && link.problem !== problem) await changeLink(this.database, taskId, { problem });
  }

  /** An issue always has a status comment. A pull request gets one once there is something to say. */
  private async tell(
    session: ForgeSession,
    { threads }: Observation,
    write: (step: (task: StoredTask, link: ForgeLink) => Promise<void>) => Promise<unknown>,
  ): Promise<void> {
    for (const { thread, comments } of threads) {
      await write(async (task, link) => {
        const { text, isNews } = await statusOf(this.database.view(), task, link);
        await writeStatus(session, thread, comments, { text, isNews: isNews || thread.kind === 'issue' });
      });
    }
  }

  private async load(taskId: string): Promise<[StoredTask, ForgeLink]> {
    const { tasks, forgeLinks } = this.database.view();
    return [await tasks.get(taskId), await forgeLinks.get(taskId)];
  }
}
