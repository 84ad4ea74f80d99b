import type { Mirror } from '../../mirror/mirror.js';

/** The target as it was just before it took `commit`; `commit` itself after a fast-forward. */
async function targetBefore(mirror: Mirror, commit: string, tip: string): Promise<string> {
  const descendants = await mirror.descendants(commit, tip);
  const firstParents = new Map(descendants.map(({ id, parents }) => [id, parents[0]]));
  let earlier = tip;
  while (firstParents.has(earlier)) earlier = firstParents.get(earlier) ?? '';
  return earlier;
}

/**
 * The merge base of `commit` and its target, or null when they share no history. Once the commit is merged
 * it is its own merge base, so the answer is then the one from before the merge. A fast-forward leaves no
 * trace of that, and `recorded`, the base that the run named, stands in.
 */
export async function reviewBase(
  mirror: Mirror,
  commit: string,
  tip: string,
  recorded: string | null,
): Promise<string | null> {
  const base = await mirror.mergeBase(commit, tip);
  if (base !== commit) return base;
  const earlier = await targetBefore(mirror, commit, tip);
  if (earlier !== commit) return mirror.mergeBase(commit, earlier);
  return (recorded && (await mirror.mergeBase(commit, recorded))) ?? mirror.commitOf(`${commit}^`);
}
