// The attempts that no person asked for: those that CI, a conflict or a listed bot starts.
import { sendBack } from '../../review/outside-verdicts.js';
import { addServiceComment } from '../../tasks/comments.js';
import { inStatus, revise } from '../../tasks/lifecycle.js';
import type { Update } from './update.js';

/** How many may come in a row with no word from a person. */
const MAX_ROUNDS = 3;

export interface Fault {
  readonly reason: 'ci_failed' | 'conflict' | 'approval_rejected';
  readonly message: string;
}

export const messageFor = (faults: readonly Fault[]): string =>
  faults.map(({ message }) => message).join(' ');

/** The rounds since a person last spoke. */
async function roundsSoFar({ uow, task, link: { rounds } }: Update): Promise<number> {
  if (!rounds) return 0;
  const comments = await uow.comments.all({ taskId: task.id });
  const hasPersonSpoken = comments.some(
    ({ author, createdAt }) => author.kind === 'human' && createdAt > rounds.at,
  );
  return hasPersonSpoken ? 0 : rounds.count;
}

/** A listed bot's comments are stored as a reviewer's. After this, those of the transaction do not end the row. */
export async function carryRoundsOver(update: Update): Promise<void> {
  update.link.rounds = { count: await roundsSoFar(update), at: update.uow.now };
}

export async function startRound(update: Update, faults: readonly Fault[]): Promise<void> {
  const { uow, task, link } = update;
  const [first] = faults;
  if (!first) return;
  const count = await roundsSoFar(update);
  const message = messageFor(faults);
  update.task = await sendBack(uow, task, first.reason, message);
  link.rounds = count < MAX_ROUNDS ? { count: count + 1, at: uow.now } : null;
  if (link.rounds) return;
  await addServiceComment(
    uow,
    task,
    `The agent has had ${MAX_ROUNDS} attempts that no person asked for, and stops here. ${message}`,
  );
  update.task = await revise(uow, update.task, inStatus('blocked'));
}
