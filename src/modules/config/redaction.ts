import { secretsInEnvironment, secretsInUrls } from '../portability/environment-secrets.js';
import { Redactor } from '../portability/redactor.js';
import { Secrets } from '../portability/secrets.js';
import { secretFiles, settingsFiles, SIGNING_KEY_VARIABLE } from './credential-paths.js';
import { DECLARATIONS, type Declaration } from './declarations.js';
import type { Profile } from './profile.js';
import type { Environment, Settings } from './settings.js';

/** Every credential that the settings lead to: in variables, in the files that they name, and in the usual places. */
export function createSecrets(settings: Settings): Secrets {
  // A key's id or path is public.
  const environment: Environment = { ...settings.environment, [SIGNING_KEY_VARIABLE]: undefined };
  const declared = Object.values(DECLARATIONS)
    .flatMap((topic) => Object.values<Declaration<unknown>>(topic))
    .filter(({ secret }) => secret)
    .map(({ variable }) => environment[variable]?.trim() ?? '')
    // Of an address only the password is secret.
    .filter((value) => !value.includes('://'));
  const secrets = new Secrets();
  for (const value of [...declared, ...secretsInEnvironment(environment)]) secrets.add(value);
  for (const path of settingsFiles(settings)) secrets.addFile(path, 'settings');
  for (const path of secretFiles(settings)) secrets.addFile(path);
  return secrets;
}

/** A redactor that knows the folders that the settings name. */
export function createRedactor(
  { host, pool, agent, connection, environment }: Settings,
  secrets: Secrets,
): Redactor {
  const folders = [host.dataDir, pool.root, pool.mirrors, agent.runtimeDir, connection.configHome];
  return new Redactor(
    secrets,
    [...folders, environment.HOME, environment.TMPDIR].filter((folder) => folder != null),
  );
}

/** Registers what only a profile knows: its folders, its local repositories and the passwords in its URLs. */
export function protectProfile({ pool }: Profile, redactor: Redactor, secrets: Secrets): void {
  if (!pool) return redactor.addRoots([process.cwd()]);
  const places = [
    ...pool.repositories,
    ...pool.neighbours,
    ...(pool.superproject ? [pool.superproject] : []),
  ].map(({ source }) => (source.kind === 'mirror' ? source.path : source.url.replace(/^file:\/\//, '')));
  redactor.addRoots([pool.root, pool.mirrorsDir, ...places]);
  for (const password of places.flatMap(secretsInUrls)) secrets.add(password);
}
