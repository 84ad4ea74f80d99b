import type { Environment } from '../config/settings.js';

export const COMMITTER = { name: 'control-plane-agent', email: 'agent@control-plane.local' } as const;

export type GitConfig = readonly (readonly [key: string, value: string])[];

/** Of the operator's `GIT_*` variables, those that say how to reach a forge or where git is installed. */
const INHERITED =
  /^GIT_(SSH|SSL_|PROXY_|HTTP_|ASKPASS$|ALLOW_PROTOCOL$|EXEC_PATH$|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_))/;

const FIXED = {
  LC_ALL: 'C',
  LANGUAGE: 'C',
  TZ: 'UTC',
  GIT_AUTHOR_NAME: COMMITTER.name,
  GIT_AUTHOR_EMAIL: COMMITTER.email,
  GIT_COMMITTER_NAME: COMMITTER.name,
  GIT_COMMITTER_EMAIL: COMMITTER.email,
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_ATTR_NOSYSTEM: '1',
};

/** Outranks every configuration file, a mirror's own included. */
const OVERRIDES: GitConfig = [
  ['core.hooksPath', '/dev/null'],
  ['core.fsmonitor', 'false'],
  ['core.excludesFile', '/dev/null'],
  ['core.attributesFile', '/dev/null'],
  ['commit.gpgSign', 'false'],
  ['i18n.commitEncoding', 'UTF-8'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
];

/**
 * A command that talks to a forge gets the operator's environment and configuration, for credentials,
 * proxies and certificates. Any other command gets neither, so nothing on the host can change its result.
 */
export function gitEnvironment(
  host: Environment,
  network: boolean,
  config: GitConfig,
): Record<string, string> {
  const inherited = network
    ? Object.entries(host).filter(([name]) => !name.startsWith('GIT_') || INHERITED.test(name))
    : Object.entries({
        PATH: host.PATH,
        TMPDIR: host.TMPDIR,
        LD_LIBRARY_PATH: host.LD_LIBRARY_PATH,
        GIT_EXEC_PATH: host.GIT_EXEC_PATH,
        GIT_CONFIG_GLOBAL: '/dev/null',
        GIT_CONFIG_NOSYSTEM: '1',
      });
  const environment: Record<string, string> = {};
  for (const [name, value] of inherited) if (value !== undefined) environment[name] = value;

  let count = Number(environment.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of [...OVERRIDES, ...config]) {
    environment[`GIT_CONFIG_KEY_${count}`] = key;
    environment[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return { ...environment, ...FIXED, GIT_CONFIG_COUNT: `${count}` };
}
