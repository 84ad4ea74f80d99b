import type { Environment } from '../config/settings.js';
import { registryVariables } from './registries.js';

/** Variables that name a folder in which a toolchain keeps its downloads and caches. */
export const CACHE_VARIABLES: readonly string[] = `
  XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME CARGO_HOME RUSTUP_HOME GOPATH GOCACHE GOMODCACHE
  GRADLE_USER_HOME GEM_HOME PNPM_HOME COREPACK_HOME NPM_CONFIG_CACHE npm_config_cache YARN_CACHE_FOLDER
  PIP_CACHE_DIR UV_CACHE_DIR PLAYWRIGHT_BROWSERS_PATH`
  .trim()
  .split(/\s+/);

const BASICS = 'PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ TERM TMPDIR';
const PROXIES = 'HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy';
const AUTHORITIES =
  'SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO';
const TOOLCHAINS = 'JAVA_HOME GOROOT DOTNET_ROOT PYENV_ROOT PYENV_VERSION NVM_DIR VOLTA_HOME VIRTUAL_ENV';

const ALLOWED: readonly string[] = [
  ...[BASICS, PROXIES, AUTHORITIES, TOOLCHAINS].flatMap((names) => names.split(' ')),
  ...CACHE_VARIABLES,
];

/** The daemon's own variables, which only their full name can pass on. */
const OWN = /^(CONTROL_PLANE|IAM|FLEET|FORGE)_/;

/** The variables of `source` that `names` list. A name that ends in `*` is a prefix. */
export function pickVariables(source: Environment, names: readonly string[]): Environment {
  const prefixes = names.filter((name) => name.endsWith('*')).map((name) => name.slice(0, -1));
  const isListed = (name: string): boolean =>
    names.includes(name) || (prefixes.some((prefix) => name.startsWith(prefix)) && !OWN.test(name));
  return Object.fromEntries(Object.entries(source).filter(([name]) => isListed(name)));
}

/** What every contained process may see of the daemon's environment. */
export function allowedEnvironment(source: Environment, passEnv: readonly string[]): Environment {
  return {
    PATH: '/usr/local/bin:/usr/bin:/bin',
    ...pickVariables(source, [...ALLOWED, ...registryVariables(source).open, ...passEnv]),
  };
}

/** A sentence for each registry variable that is not passed on, since installs then go to the public registry. */
export function withheldRegistries(source: Environment, passEnv: readonly string[]): string[] {
  const passed = pickVariables(source, passEnv);
  return registryVariables(source)
    .secret.filter((name) => !(name in passed))
    .map(
      (name) =>
        `The runner's ${name} seems to hold a credential, so it is not passed on, and installs do not use that registry. To pass it to setup, checks and the agent, name it in CONTROL_PLANE_AGENT_PASS_ENV.`,
    );
}
