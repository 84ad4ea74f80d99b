import { Injectable } from '@nestjs/common';
import { sameLabel } from '../../../adapter/api/forge-helpers.js';
import type { ForgeIssue, IssueEvent } from '../../../adapter/api/forge.js';
import { Settings } from '../../../config/settings.js';
import { Log } from '../../../logging/log.js';
import { ApiError } from '../../http/api-error.js';
import { Database } from '../../store/database.js';
import type { ForgeSession } from '../forge-session.js';
import { numbered } from '../links.js';
import { writeStatus } from '../status-comment.js';
import { inertLine } from '../text/outgoing-text.js';
import { IssueTasks, openTaskOf, saveClaim } from './issue-tasks.js';

const UNKNOWN = 'unknown';

export const isWanted = ({ open, labels }: ForgeIssue, label: string | null): boolean =>
  open && (label === null || labels.some((each) => sameLabel(each, label)));

/** The text was read before this, so an edit that it holds is among those asked for here. */
async function refusalOf(
  session: ForgeSession,
  number: number,
  labelling: IssueEvent | null,
): Promise<string | null> {
  if (!labelling) return 'The forge does not say who added the label.';
  if (!(await session.trusts(labelling.user)))
    return `${labelling.user.login} added the label, and only ${session.whoCounts} can start a task.`;
  const edit = await session.calls.lastEdit(number);
  const isUnapproved = edit && edit.at >= labelling.at && !(await session.trusts(edit.user));
  return isUnapproved ? `${edit.user.login} changed the issue after it was labelled.` : null;
}

/** Gives each labelling of an issue one task, or one refusal with its cause. */
@Injectable()
export class LabelledIssues {
  constructor(
    private readonly database: Database,
    private readonly tasks: IssueTasks,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** Answers the id of the task that was open for the issue already, if there is one. */
  async consider(session: ForgeSession, number: number): Promise<string | undefined> {
    const label = this.settings.forge.issueLabel;
    const id = numbered(session.repository.key, number);
    const open = await openTaskOf(this.database.view(), id);
    const issue = label ? await session.issue(number) : null;
    if (!label || !issue || !isWanted(issue, label)) return open?.id;

    const labelling = await session.calls.labelling(number, label);
    const labellingId = labelling?.id ?? UNKNOWN;
    if ((await this.database.view().issueClaims.find(id))?.labellingId === labellingId) return open?.id;
    // A label that comes again while the task is open must not start another once it has ended.
    if (open) await this.database.transact((uow) => saveClaim(uow, { id, labellingId, taskId: open.id }));
    else await this.admit(session, issue, label, labelling);
    return open?.id;
  }

  private async admit(
    session: ForgeSession,
    issue: ForgeIssue,
    label: string,
    labelling: IssueEvent | null,
  ): Promise<void> {
    const thread = { kind: 'issue', number: issue.number } as const;
    const labellingId = labelling?.id ?? UNKNOWN;
    const comments = await session.calls.comments(thread);
    let refusal = await refusalOf(session, issue.number, labelling);
    try {
      if (!refusal) {
        const { publicId } = await this.tasks.create(session, { issue, comments, label, labellingId });
        return this.log.info('An issue became a task', { issue: issue.url, task: publicId });
      }
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      refusal = error.message;
    }
    this.log.info('A labelled issue starts no task', { issue: issue.url, cause: refusal });
    const text = `No task was started. ${inertLine(refusal, 1000)} To start one, remove the label and add it again.`;
    await writeStatus(session, thread, comments, { text, isNews: true });
    const id = numbered(session.repository.key, issue.number);
    await this.database.transact(async (uow) => {
      await uow.acquireLock('catalog');
      await saveClaim(uow, { id, labellingId, taskId: (await openTaskOf(uow, id))?.id ?? null });
    });
  }
}
