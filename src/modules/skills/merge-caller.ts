import {
  type SkillCall,
  type SkillCaller,
  SkillFailure,
  type SkillResult,
} from '../adapter/api/skill-protocol.js';
import { MERGE_SKILL } from '../config/merge-skill.js';
import type { PoolConfig } from '../config/profile.js';
import { MergeError } from '../publish/merge/merge-error.js';
import type { MergeSkill } from '../publish/merge/merge-skill.js';

/** Adds the merge to the local skills. It runs in the daemon, because it needs the mirrors and the forge's credentials. */
export function withMergeSkill(
  local: SkillCaller,
  skill: MergeSkill,
  { repositories }: PoolConfig,
): SkillCaller {
  const merge = async ({ inputs, signal }: SkillCall): Promise<SkillResult> => {
    try {
      return { output: await skill.merge(inputs, repositories, signal) };
    } catch (error) {
      throw error instanceof MergeError ? new SkillFailure(error.code, error.message, error) : error;
    }
  };
  return {
    entrypoints: [...(local.entrypoints ?? []), MERGE_SKILL.entrypoint],
    call: (call) => (call.entrypoint === MERGE_SKILL.entrypoint ? merge(call) : local.call(call)),
  };
}
