import type { JsonObject } from '../../protocol/common.js';
import { nameOf, OPERATOR } from '../access/principals.js';
import type { StoredVerification } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** Adds to a merge's message a trailer for each person who has approved it. The operator has no name to give. */
export async function withReviewers(
  uow: UnitOfWork,
  { results }: StoredVerification,
  inputs: JsonObject,
): Promise<JsonObject> {
  if (typeof inputs.message !== 'string') return inputs;
  const evidence = results
    .flatMap((result) => result.evidence as { kind: string; ref: string }[])
    .filter(({ kind }) => kind === 'approval');
  const approvals = await uow.approvals.withIds(evidence.map(({ ref }) => ref));
  const reviewers = new Set(approvals.map(({ decisionByPrincipalId }) => decisionByPrincipalId));
  reviewers.delete(OPERATOR.id);
  const trailers = await Promise.all(
    [...reviewers].map(async (id) => `Reviewed-by: ${await nameOf(uow, id)}`),
  );
  // A title must not be able to name a reviewer.
  const message = inputs.message.replace(/[\r\n]+(?=Reviewed-by\b)/gi, ' ');
  return { ...inputs, message: trailers.length > 0 ? `${message}\n\n${trailers.join('\n')}` : message };
}
