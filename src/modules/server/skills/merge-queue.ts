import { MERGE_SKILL } from '../../config/merge-skill.js';
import type { ApprovedChecks } from '../../protocol/merge-checks.js';
import type { RunnerOffer } from '../../protocol/routing.js';
import type { Invocation } from '../../protocol/skills.js';
import type { Wait } from '../../protocol/team.js';
import { isData } from '../../validation/problems.js';
import { may } from '../access/permissions.js';
import { findPrincipal } from '../access/principals.js';
import { pick } from '../http/json.js';
import { pathOf, repositoryAt } from '../repositories/fit.js';
import { liveSessions, offerOf } from '../repositories/offers.js';
import { INTERNAL, type StoredInvocation } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export function isMerge({ skill }: Invocation): boolean {
  return `${skill.name}@${skill.version}` === MERGE_SKILL.reference;
}

/** Merges with the same answer go into one branch. */
function queueOf({ inputs: { repository, target } }: Invocation): string {
  return JSON.stringify([pathOf(String(repository)) ?? repository, target]);
}

/** One query, so that no merge is missed between its two states. The one that runs is first, then the oldest. */
async function openMerges(uow: UnitOfWork): Promise<StoredInvocation[]> {
  const open = await uow.invocations.all(
    {},
    { narrow: (calls) => calls.where('status', 'in', ['pending', 'running']), oldestFirst: true },
  );
  const rank = ({ status }: Invocation): number => Number(status !== 'running');
  return open.filter(isMerge).sort((one, other) => rank(one) - rank(other));
}

/** A runner that says nothing of its repositories finds out for itself. */
function hasRepository(offer: RunnerOffer | null, { inputs }: Invocation): boolean {
  return !offer || repositoryAt(offer.repositories, inputs.repository) !== undefined;
}

/** The ids of the merges that a runner may not take now. The lock keeps that true until the transaction ends. */
export async function mergesHeldBack(uow: UnitOfWork, offer: RunnerOffer | null): Promise<string[]> {
  await uow.acquireLock('merges');
  const begun = new Set<string>();
  return (await openMerges(uow)).flatMap((call) => {
    const isFirst = !begun.has(queueOf(call));
    begun.add(queueOf(call));
    return isFirst && hasRepository(offer, call) ? [] : call.id;
  });
}

/** The merge whose turn it is once `call` has ended. */
export async function mergeBehind(uow: UnitOfWork, call: Invocation): Promise<Invocation | undefined> {
  if (!isMerge(call)) return undefined;
  return (await openMerges(uow)).find((other) => other.id !== call.id && queueOf(other) === queueOf(call));
}

async function hasRunner(uow: UnitOfWork, call: Invocation): Promise<boolean> {
  for (const session of await liveSessions(uow)) {
    const offer = offerOf(session);
    if (!offer?.merges || !hasRepository(offer, call)) continue;
    const principal = await findPrincipal(uow, session.principalId);
    if (principal?.status === 'active' && may(principal, 'skills.execute')) return true;
  }
  return false;
}

/** What a merge that has not ended waits for. */
export async function mergeWait(uow: UnitOfWork, call: Invocation): Promise<Wait> {
  const { repository, target } = call.inputs as { repository: string; target: string };
  if (call.status === 'running')
    return {
      code: 'merging',
      message: `It is being merged. If ${target} has moved, the checks run on the result first.`,
    };
  const queue = (await openMerges(uow)).filter((other) => queueOf(other) === queueOf(call));
  const ahead = queue.slice(
    0,
    Math.max(
      0,
      queue.findIndex(({ id }) => id === call.id),
    ),
  );
  if (ahead.length > 0) {
    const tasks = await uow.tasks.withIds(ahead.flatMap(({ taskId }) => taskId ?? []));
    const names = ahead.map(
      ({ taskId }) => tasks.find(({ id }) => id === taskId)?.publicId ?? 'another merge',
    );
    return {
      code: 'merge_queued',
      message: `Its merge into ${target} is queued behind ${names.join(', ')}.`,
    };
  }
  if (!(await hasRunner(uow, call)))
    return {
      code: 'no_runner',
      message: `No connected runner serves ${MERGE_SKILL.reference} for ${repository.replace(/^repo:/, '')}.`,
    };
  if (call.availableAt > uow.now)
    return {
      code: 'skill_pending',
      message: `Its merge is tried again at ${call.availableAt}. ${call.error?.message ?? ''}`.trim(),
    };
  return {
    code: 'skill_pending',
    message: 'Its merge waits until a runner has finished its other skill calls.',
  };
}

/** Whether the call is a merge whose turn will come. Checks ahead of it may take longer than a call may go untaken. */
export async function awaitsItsTurn(uow: UnitOfWork, call: Invocation): Promise<boolean> {
  return isMerge(call) && (await mergeWait(uow, call)).code !== 'no_runner';
}

/** For the merge of a task's approved commit. Any runner may have written the artifact. */
export async function approvedChecks(uow: UnitOfWork, call: Invocation): Promise<ApprovedChecks | undefined> {
  if (!isMerge(call) || call.requestedBy.kind !== 'verification') return undefined;
  const { commitId } = (await uow.verifications.get(call.requestedBy.ref))[INTERNAL];
  const checks = commitId && (await uow.artifacts.find(commitId))?.metadata.checks;
  const held = pick(await uow.invocations.get(call.id), 'id', 'fencingToken');
  if (!isData(checks) || checks.status === 'not_run' || typeof checks.revision !== 'string')
    return { revision: null, failing: [], call: held };
  const results = Array.isArray(checks.results) ? checks.results.filter(isData) : [];
  const failing = results.filter(({ status }) => status !== 'passed').map(({ name }) => String(name));
  return { revision: checks.revision, failing, call: held };
}
