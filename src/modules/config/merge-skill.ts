/** The built-in merge skill. A runner offers it when `skills.local` lists the reference or the entry point. */
export const MERGE_SKILL = {
  reference: 'git.merge@1',
  entrypoint: 'control_plane_agent.skills.git:merge',
} as const;

export function namesMergeSkill(entry: string): boolean {
  return entry === MERGE_SKILL.reference || entry === MERGE_SKILL.entrypoint;
}
