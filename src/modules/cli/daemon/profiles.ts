import { pickInstalledAgent } from '../../adapter/installed-agent.js';
import { profileFromSettings, type ProfileOptions } from '../../config/env-profile.js';
import { SettingsError } from '../../errors/errors.js';
import type { Profile } from '../../config/profile.js';
import type { Settings } from '../../config/settings.js';
import { note } from '../output.js';

/** The profile of `up` and `exec`: the variables, with `--repo` and an installed agent CLI to fill the gaps. */
export async function localProfile(settings: Settings, forge: ProfileOptions['forge']): Promise<Profile> {
  const profile = profileFromSettings(settings, { forge, checks: true });
  const kind = profile.executor.kind || (await installedAdapter(settings));
  if (!profile.pool)
    note('No repository is given (--repo), so the agent works in this folder and nothing is committed.');
  return { ...profile, executor: { ...profile.executor, kind } };
}

async function installedAdapter(settings: Settings): Promise<string> {
  const name = await pickInstalledAgent(settings);
  if (!name) {
    throw new SettingsError(
      'No agent CLI is installed (claude, codex or opencode). Install one, or set CONTROL_PLANE_AGENT_ADAPTER or --adapter ' +
        'to one of claude-code, codex, opencode, acp, command, echo or a plugin. "cpa demo" needs none.',
    );
  }
  note(`Using the adapter ${name}, whose CLI is installed. --adapter chooses another.`);
  return name;
}
