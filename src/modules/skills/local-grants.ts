import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { SKILLS_ONLY } from '../adapter/plugin-registry.js';
import { secretFiles } from '../config/credential-paths.js';
import type { Profile } from '../config/profile.js';
import type { Environment, Settings } from '../config/settings.js';
import {
  findApiKey,
  findPlatformToken,
  withoutEndSlash,
} from '../control-plane/identity/stored-credentials.js';
import { ifMissing } from '../errors/errors.js';
import { pickVariables } from '../process/environment.js';

/** Where Taimen's skill SDK looks for a secret's file. */
export const SECRETS_VARIABLE = 'SKILL_SDK_SECRETS_DIR';

const ALWAYS = ['SKILL_*', 'CONTROL_PLANE_SERVER', 'CONTROL_PLANE_URL'];
const IAM_SETTINGS = ['URL', 'TENANT', 'AUDIENCE', 'SCOPES'].map((name) => `CONTROL_PLANE_IAM_${name}`);
const RUNNERS_OWN = ['agent-pat', 'api-key', 'database-url'];
/** Mounted for coding tasks, unless the agent does nothing but serve skills. */
const FOR_CODING = [
  'github-token',
  'forge-token',
  'claude-oauth-token',
  'anthropic-api-key',
  'openai-api-key',
  'codex-auth',
];

/** The daemon's variables that local skills get, and no coding agent. */
export function localVariables(settings: Settings): Environment {
  const { environment, skillHost } = settings;
  return {
    ...pickVariables(environment, [...ALWAYS, ...skillHost.passEnv]),
    ...lentCredential(settings),
    [SECRETS_VARIABLE]: undefined,
  };
}

/** It is handed over in variables, since the files in which it may be stored are hidden. */
function lentCredential(settings: Settings): Environment {
  const { environment, iam, connection, skillHost } = settings;
  if (iam.url && skillHost.passEnv.includes('IAM_PLATFORM_ACCESS_TOKEN'))
    return {
      ...pickVariables(environment, IAM_SETTINGS),
      IAM_CREDENTIAL_MODE: 'environment',
      IAM_PLATFORM_ACCESS_TOKEN: findPlatformToken(settings, withoutEndSlash(iam.url)),
    };
  if (!iam.url && connection.server && skillHost.passEnv.includes('CONTROL_PLANE_API_KEY'))
    return { CONTROL_PLANE_API_KEY: findApiKey(settings, withoutEndSlash(connection.server)) };
  return {};
}

/** The mounted secrets of local skills, by name: those that the description lists, or all in a folder named for them. */
export async function localSecrets(settings: Settings, profile: Profile): Promise<Map<string, string>> {
  const named = settings.environment[SECRETS_VARIABLE];
  const folder = resolve(named || '/run/secrets');
  const names = profile.skills.secrets ?? (named ? await readdir(folder).catch(ifMissing) : null) ?? [];
  const onlySkills = profile.executor.kind === SKILLS_ONLY;
  const withheld = onlySkills ? RUNNERS_OWN : [...RUNNERS_OWN, ...FOR_CODING];
  const own = Object.entries(settings.environment).filter(
    ([name]) => /^(CONTROL_PLANE|IAM|FLEET)_/.test(name) || (!onlySkills && name.startsWith('FORGE_')),
  );
  const ownFiles = secretFiles({ ...settings, environment: Object.fromEntries(own) });
  const found = new Map<string, string>();
  for (const name of names.filter((each) => /^\w[\w.-]*$/.test(each) && !withheld.includes(each))) {
    const path = join(folder, name);
    if (!ownFiles.includes(path) && (await stat(path).catch(ifMissing))?.isFile()) found.set(name, path);
  }
  return found;
}

/** The SDK opens the folder itself, and no sandbox can show a folder without the rest of what is in it. */
export async function copySecrets(secrets: ReadonlyMap<string, string>, folder: string): Promise<void> {
  for (const [name, path] of secrets)
    await writeFile(join(folder, name), await readFile(path), { mode: 0o400 });
}
