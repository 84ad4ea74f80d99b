import { namesMergeSkill, MERGE_SKILL } from '../config/merge-skill.js';
import { Profile } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { Log } from '../logging/log.js';
import type { JsonObject } from '../protocol/common.js';
import type { Agent } from '../protocol/identity.js';

export async function agentProfile(agent: Agent, settings: Settings, log: Log): Promise<Profile> {
  const { profileFromAgent } = await import('../config/agent/agent-profile.js');
  return profileFromAgent(agent, settings, (warning) => log.warn(warning));
}

/** Under `up`, checks run unless the description turns them off. */
export function withChecksByDefault(profile: Profile, { workingCopy }: JsonObject): Profile {
  return { ...profile, checks: (workingCopy as JsonObject | undefined)?.checks !== false };
}

export function withMergeSkill(profile: Profile): Profile {
  const { protocols, local } = profile.skills;
  if (!profile.pool) return profile;
  return {
    ...profile,
    skills: {
      ...profile.skills,
      protocols: [...new Set([...protocols, 'local'])],
      local: local.some(namesMergeSkill) ? local : [...local, MERGE_SKILL.reference],
    },
  };
}
