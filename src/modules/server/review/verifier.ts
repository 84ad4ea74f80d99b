import { Injectable } from '@nestjs/common';
import type { Approval } from '../../protocol/approvals.js';
import type { JsonObject } from '../../protocol/common.js';
import type { Run } from '../../protocol/runs.js';
import type { Invocation } from '../../protocol/skills.js';
import { after } from '../clock.js';
import { pick } from '../http/json.js';
import { endInvocation } from '../skills/invocations.js';
import { awaitsItsTurn, isMerge } from '../skills/merge-queue.js';
import { INTERNAL, type StoredTask, type StoredVerification } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { complete, inStatus, revise } from '../tasks/lifecycle.js';
import { checksOf, type DeterministicSpec } from './acceptance.js';
import { failAttempt, passAttempt, saveAttempt } from './attempts.js';
import { CheckStarter, SKILL_WAIT_SECONDS } from './check-starter.js';
import { reviewVerdict, skillVerdict, type Verdict } from './verdicts.js';

const RECHECK_SECONDS = 30;

type Opening = Omit<
  StoredVerification,
  | 'id'
  | 'tenantId'
  | 'taskId'
  | 'attempt'
  | 'status'
  | 'skillInvocationId'
  | 'nextCheckAt'
  | 'startedAt'
  | 'finishedAt'
  | 'updatedAt'
>;

/** An agent that changes nothing has usually asked something. One with no repository reports no `commit` at all. */
function needsPerson({ output }: Run): boolean {
  return output?.commit === null || (Object(output?.checks) as JsonObject).status === 'failed';
}

/** A comment that came with the approval is no news. */
async function hasNewComment(
  uow: UnitOfWork,
  task: StoredTask,
  attempt: StoredVerification,
): Promise<boolean> {
  const approval = attempt.approvalId ? await uow.approvals.get(attempt.approvalId) : undefined;
  const since = approval?.decisionAt ?? attempt.startedAt;
  const comments = await uow.comments.all({ taskId: task.id });
  return comments.some(({ author, createdAt }) => author.kind === 'human' && createdAt > since);
}

/** Takes a locked task through its checks. Each step happens in the transaction of whatever caused it. */
@Injectable()
export class Verifier {
  constructor(private readonly starter: CheckStarter) {}

  /** For a task whose run has succeeded and whose claim has been closed. */
  async handIn(uow: UnitOfWork, task: StoredTask, run: Run): Promise<StoredTask> {
    const checks = checksOf(await uow.taskTypes.get(task.typeId), task);
    if (checks.length === 0) return complete(uow, task, { activeClaimId: null });
    const commit = await uow.artifacts.newest({ runId: run.id, type: 'commit' });
    return this.open(uow, task, {
      trigger: 'run',
      triggerRef: run.id,
      authorityPrincipalId: run.principalId,
      checks,
      results: [],
      cursor: 0,
      approvalId: null,
      [INTERNAL]: {
        commitId: commit?.id ?? null,
        claimEpoch: task.claimEpoch,
        held: false,
        needsPerson: needsPerson(run),
      },
    });
  }

  /**
   * Goes on from a check that only a person could mend. Answers `undefined` if the task did not stop at one, or if a
   * person has commented since, which is for the agent to read.
   */
  async resume(uow: UnitOfWork, task: StoredTask): Promise<StoredTask | undefined> {
    if (task.status !== 'blocked' || !task.verification) return undefined;
    const last = await uow.verifications.get(task.verification.id);
    if (!last[INTERNAL].held || last[INTERNAL].claimEpoch !== task.claimEpoch) return undefined;
    if (await hasNewComment(uow, task, last)) return undefined;
    return this.open(uow, await revise(uow, task, inStatus('in_progress')), {
      ...pick(last, 'trigger', 'triggerRef', 'authorityPrincipalId', 'checks', 'cursor', 'approvalId'),
      results: last.results.slice(0, last.cursor),
      [INTERNAL]: { ...last[INTERNAL], held: false },
    });
  }

  async approvalDecided(uow: UnitOfWork, task: StoredTask, approval: Approval): Promise<void> {
    if (task.verification?.status !== 'waiting_human') return;
    const attempt = await uow.verifications.get(task.verification.id);
    if (attempt.approvalId !== approval.id) return;
    const authorised = await uow.verifications.update(attempt, { authorityPrincipalId: uow.caller.id });
    await this.advance(uow, task, authorised, reviewVerdict(approval));
  }

  async invocationEnded(
    uow: UnitOfWork,
    task: StoredTask | undefined,
    invocation: Invocation,
  ): Promise<void> {
    if (task?.verification?.status !== 'waiting_external') return;
    const attempt = await uow.verifications.get(task.verification.id);
    if (attempt.skillInvocationId !== invocation.id) return;
    const { expect } = attempt.checks[attempt.cursor]?.spec as DeterministicSpec;
    await this.advance(uow, task, attempt, skillVerdict(invocation, expect ?? {}));
  }

  /** Ends the check that the task waits at, when it was carried out elsewhere. */
  async settle(uow: UnitOfWork, task: StoredTask, verdict: Verdict): Promise<StoredTask> {
    return this.advance(uow, task, await uow.verifications.get(task.verification?.id ?? ''), verdict);
  }

  /** Gives up on a call that no runner has taken. One that is running ends with its lease. */
  async timeOut(uow: UnitOfWork, attemptId: string): Promise<void> {
    const [attempt, task] = await uow.underTask(uow.verifications, attemptId);
    if (!attempt.skillInvocationId || !attempt.nextCheckAt || attempt.nextCheckAt > uow.now) return;
    const call = await uow.invocations.get(attempt.skillInvocationId);
    if (call.status === 'running' || (await awaitsItsTurn(uow, call))) {
      const seconds = isMerge(call) ? SKILL_WAIT_SECONDS : RECHECK_SECONDS;
      await uow.verifications.update(attempt, { nextCheckAt: after(uow.now, seconds) });
      return;
    }
    const message = `no runner that serves it finished it within ${SKILL_WAIT_SECONDS / 60} minutes`;
    await this.invocationEnded(
      uow,
      task,
      await endInvocation(uow, task, call, 'cancelled', { error: { code: 'no_result', message } }),
    );
  }

  private async open(uow: UnitOfWork, task: StoredTask, opening: Opening): Promise<StoredTask> {
    const attempt = await uow.verifications.insert({
      ...uow.identity(),
      taskId: task.id,
      attempt: (task.verification?.attempt ?? 0) + 1,
      status: 'running',
      ...opening,
      skillInvocationId: null,
      nextCheckAt: null,
      startedAt: uow.now,
      finishedAt: null,
      updatedAt: uow.now,
    });
    uow.emitFor(task, 'task.verification_started', task, { verificationId: attempt.id });
    return this.advance(uow, task, attempt);
  }

  /** `awaited` is the verdict on the check at the cursor, if the attempt has been waiting for it. */
  private async advance(
    uow: UnitOfWork,
    task: StoredTask,
    attempt: StoredVerification,
    awaited?: Verdict,
  ): Promise<StoredTask> {
    const check = attempt.checks[attempt.cursor];
    if (!check) return passAttempt(uow, task, attempt);
    const start = awaited ? { verdict: awaited } : await this.starter.start(uow, task, attempt, check);
    if ('wait' in start) return revise(uow, task, await saveAttempt(uow, attempt, start.wait));
    const { held = false, ...verdict } = start.verdict;
    const result = { ...pick(check, 'key', 'kind', 'source'), ...verdict };
    if (result.status === 'failed') return failAttempt(uow, task, attempt, result, held);
    // Neither field is a column, so the next save stores them.
    return this.advance(uow, task, {
      ...attempt,
      results: [...attempt.results, result],
      cursor: attempt.cursor + 1,
    });
  }
}
