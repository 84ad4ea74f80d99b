import type { HistoryRepository } from './history-repository.js';

/** How a branch stands to its base. */
export interface BaseDrift {
  /** The commits of the base that the branch lacks. */
  readonly behind: number;
  /** The files in which a merge would conflict; null when it would be clean. */
  readonly conflicts: readonly string[] | null;
}

/** `purged` are commits that the base once had, and that a merge would leave out. */
export async function baseDrift(
  history: HistoryRepository,
  head: string,
  base: string,
  purged: readonly string[] = [],
): Promise<BaseDrift> {
  const counts = await history.run('rev-list', '--count', '--left-right', `${base}...${head}`);
  const [behind = 0, ahead = 0] = counts.split('\t').map(Number);
  return {
    behind,
    conflicts:
      behind + purged.length > 0 && ahead > 0 ? (await history.apply(base, head, purged)).conflicts : null,
  };
}
