import { stateOf } from '../../protocol/task-state.js';
import type { Wait } from '../../protocol/team.js';
import { nameOf, OPERATOR } from '../access/principals.js';
import { isAbandoned, obstacleOrSilence } from '../leases/silence.js';
import { takersOf } from '../repositories/takers.js';
import { asksQuestion } from '../review/attempts.js';
import { isMerge, mergeWait } from '../skills/merge-queue.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { waitsOf } from './claim-refusals.js';

type Reason = (uow: UnitOfWork, task: StoredTask) => Promise<Wait | undefined>;

const forChecks: Reason = async (uow, { publicId, verification }) => {
  const attempt = await uow.verifications.get(verification?.id ?? '');
  if (attempt.status === 'waiting_human') {
    const assignee = (await uow.approvals.find(attempt.approvalId ?? ''))?.assignedPrincipalId ?? OPERATOR.id;
    const from = assignee === OPERATOR.id ? '' : ` from ${await nameOf(uow, assignee)}`;
    const [code, what] = asksQuestion(attempt) ? ['answer', 'an answer'] : ['review', 'a review'];
    return { code, message: `${publicId} waits for ${what}${from}.` };
  }
  const call = await uow.invocations.find(attempt.skillInvocationId ?? '');
  if (!call) return undefined;
  if (isMerge(call)) return mergeWait(uow, call);
  const skill = `${call.skill.name}@${call.skill.version}`;
  if (call.status === 'running')
    return { code: 'skill_running', message: `${publicId} waits for ${skill}, which is running.` };
  const message =
    call.availableAt > uow.now
      ? `${publicId} waits for another try of ${skill}, at ${call.availableAt}.`
      : `${publicId} waits for a free runner that serves ${skill}.`;
  return { code: 'skill_pending', message };
};

/** Each runner decides the length of these pauses for itself. */
const forLastRun: Reason = async (uow, { id, publicId }) => {
  const run = await uow.runs.newest({ taskId: id });
  if (run?.output?.pushOwed)
    return {
      code: 'push_owed',
      message: `${publicId} waits for the runner that has its commit to reach the forge.`,
    };
  if (run?.status !== 'failed' || run.output?.blocked) return undefined;
  const message = `${publicId} waits out a pause after attempt ${run.attempt} failed. "cpa task retry ${publicId}" ends it.`;
  return { code: 'backing_off', message };
};

const forRunner: Reason = async (uow, task) => {
  const { publicId } = task;
  const takers = await takersOf(uow, task);
  if ('whyNone' in takers) return { code: 'no_runner', message: takers.whyNone };
  const { sessions } = takers;
  const reports = await uow.runnerReports.withIds(sessions.map(({ id }) => id));
  const obstacles = reports.flatMap((report) => obstacleOrSilence(uow, report) ?? []);
  if (obstacles.length === sessions.length)
    return {
      code: 'runner_not_ready',
      message: `${publicId} waits for a runner that is ready. ${obstacles[0]}`,
    };
  const pause = await forLastRun(uow, task);
  if (pause) return pause;
  const full = reports.filter(
    (report) =>
      !obstacleOrSilence(uow, report) &&
      [report.status.runs].flat().length >= Number(report.status.concurrency),
  );
  if (full.length + obstacles.length < sessions.length) return undefined;
  return { code: 'runners_busy', message: `${publicId} waits for its turn: every runner is busy.` };
};

const forSilentRunner: Reason = async (uow, { id, publicId }) => {
  const run = await uow.runs.newest({ taskId: id });
  if (run?.status !== 'running' || !(await isAbandoned(uow, run))) return undefined;
  const message = `The runner of ${publicId} has stopped reporting. Start it again, or the task returns to the queue when its claim runs out.`;
  return { code: 'runner_silent', message };
};

/** Why a task does not move: what refuses a claim, and beyond that whatever the server can tell. */
export async function explainWait(uow: UnitOfWork, task: StoredTask): Promise<Wait | undefined> {
  const state = stateOf(task);
  if (state === 'review' || state === 'verifying') return forChecks(uow, task);
  if (state === 'running') return forSilentRunner(uow, task);
  if (state !== 'queued') return undefined;
  const [refusal] = await waitsOf(uow, [task]);
  if (refusal) return { code: refusal.code, message: refusal.message };
  if (!task[INTERNAL].reservedFor) return forRunner(uow, task);
  return { code: 'reserved', message: `${task.publicId} waits for "cpa exec --id ${task.publicId}".` };
}
