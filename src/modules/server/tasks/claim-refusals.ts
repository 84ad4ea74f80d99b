import type { RunnerOffer } from '../../protocol/routing.js';
import { forDayBudget } from '../budget/spent-day.js';
import { ApiError } from '../http/api-error.js';
import { liveClaim } from '../leases/claims.js';
import { lackFor } from '../repositories/fit.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { missingInput } from './inputs.js';
import { forPredecessors, forStart } from './order-waits.js';
import { isFinished, isUnderVerification } from './task-state.js';

/** Each reason why a task cannot be claimed, with the HTTP status of the refusal. */
const STATUS = {
  not_eligible: 403,
  task_not_claimable: 422,
  task_already_claimed: 409,
  verification_pending: 409,
  approval_required: 409,
  input_missing: 409,
  predecessor_open: 409,
  predecessor_cancelled: 409,
  start_not_reached: 409,
  day_budget_spent: 409,
} as const;

export interface ClaimRefusal {
  readonly code: keyof typeof STATUS;
  /** A sentence for people. */
  readonly message: string;
  readonly details?: Record<string, unknown>;
}

/** Says of each task what it waits for. It is given a whole page of the queue, so that one query can do. */
type WaitRule = (uow: UnitOfWork, tasks: readonly StoredTask[]) => Promise<(ClaimRefusal | undefined)[]>;

const forApproval: WaitRule = async (uow, tasks) => {
  const ids = tasks.map(({ id }) => id);
  const gates = await uow.approvals.all({}, { narrow: (query) => query.where('gatedTaskId', 'in', ids) });
  return tasks.map(({ id, publicId }) => {
    const gate = gates.find(({ taskId }) => taskId === id);
    const message = `${publicId} is waiting for an approval.`;
    return gate && { code: 'approval_required', message, details: { approvalId: gate.id } };
  });
};

const forInput: WaitRule = (uow, tasks) =>
  Promise.all(
    tasks.map(async (task) => {
      const type = await missingInput(uow, task);
      const message = `${task.publicId} needs an artifact of type ${type} from its parent task.`;
      return type ? { code: 'input_missing', message } : undefined;
    }),
  );

const WAIT_RULES: readonly WaitRule[] = [forApproval, forPredecessors, forStart, forInput, forDayBudget];

/** What keeps each queued task from every runner. The queue, a claim and the console all ask here. */
export async function waitsOf(
  uow: UnitOfWork,
  tasks: readonly StoredTask[],
): Promise<(ClaimRefusal | undefined)[]> {
  if (tasks.length === 0) return [];
  const answers = await Promise.all(WAIT_RULES.map((rule) => rule(uow, tasks)));
  return tasks.map((_task, place) => answers.map((waits) => waits[place]).find(Boolean));
}

/** Why the caller cannot claim the task now, if there is a reason. */
async function claimRefusal(
  uow: UnitOfWork,
  task: StoredTask,
  offer: RunnerOffer | null,
): Promise<ClaimRefusal | undefined> {
  const { publicId, status } = task;
  const { reservedFor } = task[INTERNAL];
  if (uow.caller.status === 'retired')
    return { code: 'not_eligible', message: 'A retired agent takes no new work.' };
  if (reservedFor && reservedFor !== uow.caller.id)
    return { code: 'not_eligible', message: `${publicId} belongs to "cpa exec".` };
  if (!reservedFor && task.assigneeId && task.assigneeId !== uow.caller.id)
    return { code: 'not_eligible', message: `${publicId} is assigned to another principal.` };
  if (isFinished(task) || status === 'blocked')
    return { code: 'task_not_claimable', message: `${publicId} is ${status}.` };
  if (await liveClaim(uow, task))
    return { code: 'task_already_claimed', message: `${publicId} is claimed already.` };
  if (isUnderVerification(task))
    return { code: 'verification_pending', message: `${publicId} is being checked.` };
  const lack = offer && (await lackFor(uow, task, offer));
  return lack ? { code: 'not_eligible', message: lack } : (await waitsOf(uow, [task]))[0];
}

function refuse(refusal: ClaimRefusal | undefined): void {
  if (refusal) throw new ApiError(STATUS[refusal.code], refusal.code, refusal.message, refusal.details);
}

export async function checkClaimable(
  uow: UnitOfWork,
  task: StoredTask,
  offer: RunnerOffer | null,
): Promise<void> {
  refuse(await claimRefusal(uow, task, offer));
}

/** An open gate also keeps a task from being handed in. */
export async function refuseIfGated(uow: UnitOfWork, task: StoredTask): Promise<void> {
  refuse((await forApproval(uow, [task]))[0]);
}
