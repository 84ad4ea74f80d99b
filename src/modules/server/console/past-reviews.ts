import { nameOf } from '../access/principals.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { PastReview } from './views.js';

const REVIEWS_READ = 20;

/** The decisions that people made on the task's commits, newest first. */
export async function pastReviews(uow: UnitOfWork, taskId: string): Promise<PastReview[]> {
  const approvals = await uow.approvals.all({ taskId }, { limit: REVIEWS_READ });
  const artifacts = await uow.artifacts.withIds(approvals.flatMap(({ artifactId }) => artifactId ?? []));
  const reviews: PastReview[] = [];
  for (const { artifactId, status, decisionByPrincipalId: reviewer, decisionAt, updatedAt } of approvals) {
    const commit = artifacts.find(({ id }) => id === artifactId)?.metadata.commit;
    if (!artifactId || typeof commit !== 'string' || (status !== 'approved' && status !== 'rejected'))
      continue;
    const by = await nameOf(uow, reviewer);
    reviews.push({
      artifactId,
      commit,
      status,
      by,
      isOwn: reviewer === uow.caller.id,
      decidedAt: decisionAt ?? updatedAt,
    });
  }
  return reviews;
}
