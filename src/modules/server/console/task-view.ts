import { savedWorkOf } from '../../protocol/hands-on.js';
import type { Run } from '../../protocol/runs.js';
import { taskBudget } from '../budget/budgets.js';
import { routingOf } from '../repositories/takers.js';
import { forgeStanding } from '../forge/standing.js';
import { INTERNAL } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { explainWait } from '../tasks/waits.js';
import { pastReviews } from './past-reviews.js';
import { stepOf } from './runner-list.js';
import { shownState } from './task-list.js';
import type { ActionUpdate, RunView, TaskView } from './views.js';

/** Of each kind of record, the newest so many are shown. */
const SHOWN = { limit: 200 };
const ACTIONS_AT_ONCE = 5000;

export async function viewTask(uow: UnitOfWork, publicId: string): Promise<TaskView> {
  const task = await uow.tasks.get({ publicId });
  const own = { taskId: task.id };
  const state = shownState(task);
  const [wait, runs, comments, verification, approval] = await Promise.all([
    explainWait(uow, task),
    uow.runs.all(own, SHOWN),
    uow.comments.all(own, SHOWN),
    uow.verifications.newest(own),
    uow.approvals.newest({ ...own, status: 'pending' }),
  ]);
  const subject = approval?.artifactId ? await uow.artifacts.find(approval.artifactId) : undefined;
  return {
    task,
    state,
    ...(await routingOf(uow, task)),
    wait: wait ?? null,
    budget: await taskBudget(uow, task),
    forge: await forgeStanding(uow, task),
    runs,
    comments: comments.reverse(),
    verification: verification ?? null,
    review: approval ? { approval, commit: subject?.type === 'commit' ? subject : null } : null,
    reviews: await pastReviews(uow, task.id),
  };
}

/** Once a commit has gone to review, a later artifact that names the same run does not replace it. */
export async function commitIdOf(uow: UnitOfWork, run: Run): Promise<string | null> {
  const verifications = await uow.verifications.all({ taskId: run.taskId }, SHOWN);
  const verification = verifications.find(({ triggerRef }) => triggerRef === run.id);
  if (verification) return verification[INTERNAL].commitId;
  return (await uow.artifacts.newest({ runId: run.id, type: 'commit' }))?.id ?? null;
}

export async function viewRun(uow: UnitOfWork, runId: string): Promise<RunView> {
  const run = await uow.runs.get(runId);
  const own = { runId: run.id };
  const [checkpoints, artifacts, commitId, runner] = await Promise.all([
    uow.checkpoints.all(own, SHOWN),
    uow.artifacts.all(own, SHOWN),
    commitIdOf(uow, run),
    run.status === 'running' ? uow.runnerReports.find(run.sessionId) : undefined,
  ]);
  const report = artifacts.find(({ type }) => type === 'report');
  const summary = report && (await uow.artifactBodies.find(report.id))?.content.summary;
  checkpoints.reverse();
  return {
    run,
    step: stepOf(runner, run.id),
    checkpoints,
    artifacts: artifacts.reverse(),
    summary: typeof summary === 'string' ? summary : null,
    commitId: commitId ?? (savedWorkOf(run, checkpoints) && run.id),
  };
}

export async function actionsSince(
  uow: UnitOfWork,
  runId: string,
  after: number,
  open: string[],
): Promise<ActionUpdate> {
  const { id } = await uow.runs.get(runId);
  const added = await uow.actions.placed(
    { runId: id },
    { narrow: (actions) => actions.where('serial', '>', after), oldestFirst: true, limit: ACTIONS_AT_ONCE },
  );
  const known = (await uow.actions.withIds(open)).filter((action) => action.runId === id);
  return {
    items: [...known, ...added.map(([, action]) => action)],
    after: added.at(-1)?.[0] ?? after,
    more: added.length === ACTIONS_AT_ONCE,
  };
}
