import type { Run } from '../../protocol/runs.js';
import { INTERNAL } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { stepOf } from './runner-list.js';
import { stateOf } from './task-list.js';
import type { ActionUpdate, RunView, TaskView } from './views.js';

/** Of each kind of record, the newest so many are shown. */
const SHOWN = { limit: 200 };
const ACTIONS_AT_ONCE = 5000;

export async function viewTask(work: UnitOfWork, publicId: string): Promise<TaskView> {
  const task = await work.tasks.get({ publicId });
  const own = { taskId: task.id };
  const [state, runs, comments, verification, approval] = await Promise.all([
    stateOf(work, task.id),
    work.runs.all(own, SHOWN),
    work.comments.all(own, SHOWN),
    work.verifications.newest(own),
    work.approvals.newest({ ...own, status: 'pending' }),
  ]);
  const subject = approval?.artifactId ? await work.artifacts.find(approval.artifactId) : undefined;
  return {
    task,
    state,
    runs,
    comments: comments.reverse(),
    verification: verification ?? null,
    review: approval ? { approval, commit: subject?.type === 'commit' ? subject : null } : null,
  };
}

/** Once a commit has gone to review, a later artifact that names the same run does not replace it. */
async function commitIdOf(work: UnitOfWork, run: Run): Promise<string | null> {
  const verifications = await work.verifications.all({ taskId: run.taskId }, SHOWN);
  const verification = verifications.find(({ triggerRef }) => triggerRef === run.id);
  if (verification) return verification[INTERNAL].commitId;
  return (await work.artifacts.newest({ runId: run.id, type: 'commit' }))?.id ?? null;
}

export async function viewRun(work: UnitOfWork, runId: string): Promise<RunView> {
  const run = await work.runs.get(runId);
  const own = { runId: run.id };
  const [checkpoints, artifacts, commitId, runner] = await Promise.all([
    work.checkpoints.all(own, SHOWN),
    work.artifacts.all(own, SHOWN),
    commitIdOf(work, run),
    run.status === 'running' ? work.runnerReports.find(run.sessionId) : undefined,
  ]);
  const report = artifacts.find(({ type }) => type === 'report');
  const summary = report && (await work.artifactBodies.find(report.id))?.content.summary;
  return {
    run,
    step: stepOf(runner, run.id),
    checkpoints: checkpoints.reverse(),
    artifacts: artifacts.reverse(),
    summary: typeof summary === 'string' ? summary : null,
    commitId,
  };
}

export async function actionsSince(
  work: UnitOfWork,
  runId: string,
  after: number,
  open: string[],
): Promise<ActionUpdate> {
  const { id } = await work.runs.get(runId);
  const added = await work.actions.placed(
    { runId: id },
    { narrow: (actions) => actions.where('serial', '>', after), oldestFirst: true, limit: ACTIONS_AT_ONCE },
  );
  const known = (await work.actions.withIds(open)).filter((action) => action.runId === id);
  return {
    items: [...known, ...added.map(([, action]) => action)],
    after: added.at(-1)?.[0] ?? after,
    more: added.length === ACTIONS_AT_ONCE,
  };
}
