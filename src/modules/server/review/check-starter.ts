import { Injectable } from '@nestjs/common';
import { MERGE_SKILL } from '../../config/merge-skill.js';
import type { Check } from '../../protocol/approvals.js';
import type { JsonObject } from '../../protocol/common.js';
import { valueAt } from '../../protocol/json-path.js';
import { OPERATOR } from '../access/principals.js';
import { withContent } from '../artifacts/artifacts.js';
import { JsonSchemas } from '../catalog/json-schemas.js';
import { after } from '../clock.js';
import { queueInvocation } from '../skills/invocations.js';
import { skillNamed } from '../skills/skill-access.js';
import { INTERNAL, type StoredArtifact, type StoredTask, type StoredVerification } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { DeterministicSpec } from './acceptance.js';
import { openApproval } from './approvals.js';
import { withReviewers } from './reviewers.js';
import { artifactTypesIn, fillInputs } from './task-paths.js';
import { artifactVerdict, failed, SKIPPED, type Verdict } from './verdicts.js';

export const SKILL_WAIT_SECONDS = 900;

/** A check either ends at once, or its attempt waits for a person or a skill. */
export type Start = { readonly verdict: Verdict } | { readonly wait: Partial<StoredVerification> };

type MergeTaker = (uow: UnitOfWork, task: StoredTask) => Promise<boolean>;

async function artifactOf(
  uow: UnitOfWork,
  attempt: StoredVerification,
  type: string,
): Promise<StoredArtifact | undefined> {
  if (type !== 'commit') return uow.artifacts.newest({ taskId: attempt.taskId, type });
  const { commitId } = attempt[INTERNAL];
  return commitId ? uow.artifacts.get(commitId) : undefined;
}

/** What the check's paths start from. */
async function rootOf(
  uow: UnitOfWork,
  task: StoredTask,
  attempt: StoredVerification,
  check: Check,
): Promise<JsonObject> {
  const artifacts = new Map<string, unknown>();
  for (const type of artifactTypesIn(check)) {
    const artifact = await artifactOf(uow, attempt, type);
    if (artifact) artifacts.set(type, await withContent(uow, artifact));
  }
  return { task: { ...task, artifact: Object.fromEntries(artifacts) } };
}

@Injectable()
export class CheckStarter {
  private mergesElsewhere: MergeTaker | undefined;

  constructor(private readonly schemas: JsonSchemas) {}

  /** Where `taker` says yes, the attempt waits with no skill call, until `Verifier.settle` gives its verdict. */
  leaveMergesTo(taker: MergeTaker): void {
    this.mergesElsewhere = taker;
  }

  async start(uow: UnitOfWork, task: StoredTask, attempt: StoredVerification, check: Check): Promise<Start> {
    const root = await rootOf(uow, task, attempt, check);
    const isReview = check.kind !== 'deterministic' && artifactTypesIn(check.when ?? []).has('commit');
    if (isReview && attempt[INTERNAL].needsPerson) return this.askPerson(uow, task, attempt, check);
    if (check.when?.some((path) => !valueAt(root, path))) return { verdict: SKIPPED };
    if (check.kind !== 'deterministic') return this.askPerson(uow, task, attempt, check);
    const { artifact, skill, inputs } = check.spec as DeterministicSpec;
    if (artifact)
      return { verdict: artifactVerdict(artifact, await artifactOf(uow, attempt, artifact.type)) };
    return this.callSkill(uow, task, attempt, skill ?? '', fillInputs(root, inputs ?? {}));
  }

  private async askPerson(
    uow: UnitOfWork,
    task: StoredTask,
    attempt: StoredVerification,
    { spec }: Check,
  ): Promise<Start> {
    const request = {
      gate: true,
      assignedPrincipalId: (spec?.approver as string | null | undefined)?.toLowerCase() ?? OPERATOR.id,
      artifactId: attempt[INTERNAL].commitId ?? undefined,
    };
    const { id } = await openApproval(uow, task, request, { isReview: true });
    return { wait: { status: 'waiting_human', approvalId: id } };
  }

  private async callSkill(
    uow: UnitOfWork,
    task: StoredTask,
    attempt: StoredVerification,
    reference: string,
    inputs: JsonObject,
  ): Promise<Start> {
    const skill = await skillNamed(uow, reference);
    const approved = attempt.results.some(
      ({ kind, status }) => kind !== 'deterministic' && status === 'passed',
    );
    if (skill.sideEffects === 'external_write' && !approved) {
      return { verdict: failed('no_decision', `${reference} needs a person's approval in an earlier check`) };
    }
    if (reference === MERGE_SKILL.reference && (await this.mergesElsewhere?.(uow, task)))
      return { wait: { status: 'waiting_external', skillInvocationId: null } };
    const problem = await this.schemas.problemWith(skill.contract.inputs, inputs);
    if (problem) return { verdict: failed('skill_failed', `the input of ${reference} ${problem}`) };
    const { id } = await queueInvocation(uow, task, skill, {
      inputs: reference === MERGE_SKILL.reference ? await withReviewers(uow, attempt, inputs) : inputs,
      requestedBy: { kind: 'verification', ref: attempt.id },
      authorityPrincipalId: attempt.authorityPrincipalId,
      authorizationBasis: approved ? { kind: 'approval', approvalId: attempt.approvalId } : null,
      idempotencyKey: null,
      runId: null,
    });
    return {
      wait: {
        status: 'waiting_external',
        skillInvocationId: id,
        nextCheckAt: after(uow.now, SKILL_WAIT_SECONDS),
      },
    };
  }
}
