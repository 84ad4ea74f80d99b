/** The built-in merge skill. A runner offers it when `skills.local` lists the reference or an entry point. */
export const MERGE_SKILL = {
  reference: 'git.merge@1',
  entrypoint: 'control_plane_agent.skills.git:merge',
  /** What Taimen's contract for it names. */
  taimenEntrypoint: 'taimen_selfdev.git_merge:run',
} as const;

export const MERGE_ENTRYPOINTS: readonly string[] = [MERGE_SKILL.entrypoint, MERGE_SKILL.taimenEntrypoint];

export function namesMergeSkill(entry: string): boolean {
  return entry === MERGE_SKILL.reference || MERGE_ENTRYPOINTS.includes(entry);
}
