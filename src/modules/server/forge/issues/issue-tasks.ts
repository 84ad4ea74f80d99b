import { Injectable } from '@nestjs/common';
import type { ForgeComment, ForgeIssue } from '../../../adapter/api/forge.js';
import { nameOf } from '../../../config/select-repository.js';
import { CODING_TASK } from '../../../protocol/ext.js';
import { RepositoryDirectory } from '../../repositories/repository-directory.js';
import { Database } from '../../store/database.js';
import type { StoredTask } from '../../store/records.js';
import type { Origin, UnitOfWork } from '../../store/unit-of-work.js';
import type { NewNamedTask } from '../../tasks/task-bodies.js';
import { TaskEditor } from '../../tasks/task-editor.js';
import { isFinished } from '../../tasks/task-state.js';
import { withoutUndefined } from '../../http/json.js';
import type { ForgeSession } from '../forge-session.js';
import { digestOf, newLink, numbered } from '../links.js';
import { newComments, storeComments } from '../peoples-comments.js';
import type { IssueClaim } from '../records.js';
import { plainText, visibleText } from '../text/incoming-text.js';

const TITLE_CHARS = 500;

export interface IssueSource {
  readonly issue: ForgeIssue;
  readonly comments: readonly ForgeComment[];
  /** The label whose removal cancels the task. */
  readonly label: string | null;
  readonly labellingId: string | null;
}

export const textDigest = ({ title, body }: ForgeIssue): string => digestOf([title, body]);

export async function saveClaim(uow: UnitOfWork, claim: IssueClaim): Promise<void> {
  const earlier = await uow.issueClaims.find(claim.id);
  await (earlier ? uow.issueClaims.update(earlier, claim) : uow.issueClaims.insert(claim));
}

export async function openTaskOf(uow: UnitOfWork, claimId: string): Promise<StoredTask | undefined> {
  const taskId = (await uow.issueClaims.find(claimId))?.taskId;
  const task = taskId ? await uow.tasks.find(taskId) : undefined;
  return task && !isFinished(task) ? task : undefined;
}

/** Makes a task of an issue as it stands now. An issue has one open task at the most. */
@Injectable()
export class IssueTasks {
  constructor(
    private readonly database: Database,
    private readonly editor: TaskEditor,
    private readonly directory: RepositoryDirectory,
  ) {}

  /** `chosen` is what an operator has set by hand. */
  async create(
    session: ForgeSession,
    { issue, comments, label, labellingId }: IssueSource,
    chosen: Partial<NewNamedTask> = {},
    origin?: Origin,
  ): Promise<StoredTask> {
    const { key, config, placement } = session.repository;
    const { number, url } = issue;
    const said = await newComments(session, { kind: 'issue', number }, comments, []);
    const body: NewNamedTask = {
      typeKey: CODING_TASK,
      ...placement,
      ...withoutUndefined(chosen),
      title: chosen.title?.trim() || plainText(issue.title).trim().slice(0, TITLE_CHARS) || `Issue ${number}`,
      description: [visibleText(issue.body), chosen.description, `Issue: ${url}`]
        .filter(Boolean)
        .join('\n\n'),
      customFields: { ...chosen.customFields, ...placement.customFields },
    };
    await this.directory.runnersStarted();
    return this.database.transact(async (uow) => {
      await uow.acquireLock('catalog');
      const open = await openTaskOf(uow, numbered(key, number));
      if (open) return open;
      // An agent takes only its own tasks, so an issue goes to the first that has its repository.
      const [agent] =
        body.assigneeId === undefined ? await this.directory.assignees(uow, nameOf(config)) : [];
      const task = await this.editor.create(uow, { ...body, ...(agent && { assigneeId: `agent:${agent}` }) });
      await storeComments(uow, task, key, said);
      await saveClaim(uow, { id: numbered(key, number), labellingId, taskId: task.id });
      await uow.forgeLinks.insert({
        ...newLink(task, key),
        issue: { number, url, label, digest: textDigest(issue), edited: false, withdrawn: false },
        seen: said.map((comment) => comment.key),
      });
      return task;
    }, origin);
  }
}
