import { Injectable } from '@nestjs/common';
import { mergeOrders } from '../../../protocol/daemon-comments.js';
import { deliveriesIn } from '../../../protocol/steering.js';
import { stateOf } from '../../../protocol/task-state.js';
import { few } from '../../../workspace/workspace-errors.js';
import { ApiError } from '../../http/api-error.js';
import { asksQuestion } from '../../review/attempts.js';
import { sendBack } from '../../review/outside-verdicts.js';
import { INTERNAL } from '../../store/records.js';
import { addServiceComment } from '../../tasks/comments.js';
import { TaskCommands } from '../../tasks/task-commands.js';
import { isFinished } from '../../tasks/task-state.js';
import type { ForgeSession } from '../forge-session.js';
import { openAttempt } from '../links.js';
import { type NewComment, storeComments } from '../peoples-comments.js';
import { checkKey } from './ci.js';
import type { HeadFacts } from './forge-reader.js';
import { carryRoundsOver, type Fault, messageFor, startRound } from './rounds.js';
import type { Update } from './update.js';

const NAMED = 20;

const REQUEST: Fault = {
  reason: 'approval_rejected',
  message: 'Changes were asked for on the forge: see the comments.',
};

/** Gives the agent what was said and what failed on the forge. All of one look makes one attempt. */
@Injectable()
export class Feedback {
  constructor(private readonly commands: TaskCommands) {}

  async apply(
    update: Update,
    session: ForgeSession,
    said: readonly NewComment[],
    head: HeadFacts | null,
  ): Promise<void> {
    await this.hear(update, session, said);
    const { uow, task, link } = update;
    // A task of `cpa exec` has no runner that would take it.
    if (isFinished(task) || task.activeClaimId || task[INTERNAL].reservedFor) return;
    const faults = head ? await noteFaults(update, head) : [];
    const attempt = await openAttempt(uow, task);
    const awaitsAnswer = attempt && asksQuestion(attempt);
    const isAsked = link.unread?.byPerson && (link.unread.asked || awaitsAnswer);
    if (isAsked && (awaitsAnswer || stateOf(task) === 'blocked')) {
      link.unread = null;
      await this.retry(update);
    } else if (attempt && link.unread?.asked) {
      link.unread = null;
      const all = [REQUEST, ...faults];
      if (isAsked) update.task = await sendBack(uow, task, REQUEST.reason, messageFor(all));
      else await startRound(update, all);
    } else if (attempt) await startRound(update, faults);
  }

  /** A refusal, as for a spent budget, is said in the status comment. The words stay with the task. */
  private async retry(update: Update): Promise<void> {
    try {
      update.task = await this.commands.retry(update.uow, update.task.id, {});
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      update.link.ignored = `The last reply starts no attempt: ${error.message}`;
    }
  }

  /** Comments are stored at once. They stay `unread` until a run starts, however long the present one takes. */
  private async hear(
    { uow, task, link }: Update,
    session: ForgeSession,
    said: readonly NewComment[],
  ): Promise<void> {
    const afterAttempt = (await uow.runs.newest({ taskId: task.id }))?.attempt ?? 0;
    if (link.unread && (link.unread.afterAttempt < afterAttempt || (await wasSteered({ uow, task, link }))))
      link.unread = null;
    link.seen = [...link.seen, ...said.map(({ key }) => key)];
    const meant = said.findLast(({ asks }) => asks);
    if (meant) link.ignored = whyIgnored({ uow, task, link }, session, meant);
    const heard = said.filter(({ counts }) => counts);
    if (heard.length === 0) return;
    const byPerson = heard.some(({ user }) => !user.bot);
    if (byPerson) link.rounds = null;
    else await carryRoundsOver({ uow, task, link });
    await storeComments(uow, task, link.repository, heard);
    const asks = stateOf(task) === 'blocked' || heard.some((comment) => comment.asks);
    if (!isFinished(task))
      link.unread = {
        afterAttempt,
        asked: asks || link.unread?.asked === true,
        byPerson: byPerson || link.unread?.byPerson === true,
      };
  }
}

/** Whether the runner has given the newest words to the agent in the middle of its run. */
async function wasSteered({ uow, task }: Update): Promise<boolean> {
  const own = { taskId: task.id };
  const newest = (await uow.comments.all(own)).find(({ author }) => author.kind === 'human');
  return deliveriesIn(await uow.checkpoints.all(own)).has(newest?.id ?? '');
}

function whyIgnored({ task }: Update, session: ForgeSession, { user, counts }: NewComment): string | null {
  const opening = `What ${user.login} wrote starts no attempt:`;
  if (counts && task[INTERNAL].reservedFor)
    return `${opening} the next "cpa exec --id ${task.publicId}" will read it.`;
  if (counts) return isFinished(task) ? `${opening} the task was ${task.status} by then.` : null;
  if (user.id === session.self.id)
    return `${opening} that is the token's own account, which CONTROL_PLANE_FORGE_USERS does not list.`;
  return `${opening} only ${session.whoCounts} can start one.`;
}

/** The failures of the head that the agent has not been told of. Their logs go to the task's comments. */
async function noteFaults(
  { uow, task, link }: Update,
  { commit, conflicts, failed, reports }: HeadFacts,
): Promise<Fault[]> {
  const faults: Fault[] = [];
  if (failed.length > 0) {
    for (const report of reports) await addServiceComment(uow, task, report);
    link.seen = [...link.seen, ...failed.map((check) => checkKey(commit, check))];
    faults.push({
      reason: 'ci_failed',
      message: `CI failed on ${commit.slice(0, 12)}: ${link.ci?.failed.join(', ')}.`,
    });
  }
  // Only a wait can be ended by a conflict. A queued task's prompt tells of one anyway.
  if (conflicts && !link.seen.includes(`conflict ${commit}`) && stateOf(task) !== 'queued') {
    link.seen = [...link.seen, `conflict ${commit}`];
    const base = link.pullRequest?.base ?? 'the base';
    const where = conflicts.length > 0 ? ` in ${few(conflicts, NAMED)}` : '';
    const message = `The branch conflicts with ${base}${where}. ${mergeOrders(base, 'conflict')}`;
    faults.push({ reason: 'conflict', message });
  }
  return faults;
}
