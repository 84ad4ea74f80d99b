import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import type { Settings } from './settings.js';

export const SIGNING_KEY_VARIABLE = 'CONTROL_PLANE_AGENT_SIGNING_KEY';

/** Where Docker, Kubernetes and a fleet node mount secrets. */
const MOUNTS = ['/run/secrets', '/var/run/secrets', '/run/fleet/forge-token'];
const NAMES_A_SECRET_FILE =
  /(?:TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)?|KEY|_PAT|AUTH|CREDENTIALS?|URL|DSN)_(?:FILE|PATH)$|_CREDENTIALS$|_SECRETS_DIR$|^CREDENTIALS_DIRECTORY$/i;
const NAMES_A_SETTINGS_FILE =
  /^(?:NPM_CONFIG_(?:USER|GLOBAL)CONFIG|PIP_CONFIG_FILE|UV_CONFIG_FILE|NETRC|CONDARC|KUBECONFIG|GIT_CONFIG_GLOBAL|OPENCODE_CONFIG)$/i;

/** Files and folders that exist to hold the daemon's credentials. They need not exist yet. */
export function secretFiles(settings: Settings): string[] {
  const { environment } = settings;
  const named = Object.keys(environment).filter(
    (name) => NAMES_A_SECRET_FILE.test(name) && !/PUBLIC/i.test(name),
  );
  const paths = named.map((name) => environment[name]?.trim() ?? '').filter((path) => /^[^{]/.test(path));
  return [...MOUNTS, ...[...paths, ...signingKeyFiles(settings)].map((path) => fromHome(path, settings))];
}

/** Settings of package managers, forge clients and agent CLIs, which may have a token or a login in them. */
export function settingsFiles(settings: Settings): string[] {
  const { environment, connection } = settings;
  const home = homeOf(settings);
  const inside = (folder: string, names: string): string[] =>
    names.split(/\s+/).map((name) => join(folder, name));
  const folder = (variable: string, usual: string): string => environment[variable] || join(home, usual);
  const named = Object.entries(environment).filter(([name]) => NAMES_A_SETTINGS_FILE.test(name));
  return [
    ...inside(
      home,
      `.npmrc .yarnrc .yarnrc.yml .bunfig.toml .pypirc .pip/pip.conf .condarc .netrc .git-credentials .gitconfig
       .m2/settings.xml .sbt/.credentials .ivy2/.credentials .gem/credentials .bundle/config .composer/auth.json
       .nuget/NuGet/NuGet.Config .terraform.d/credentials.tfrc.json .aws/credentials`,
    ),
    ...inside(
      connection.configHome,
      `pip/pip.conf uv/uv.toml pypoetry/auth.toml pnpm/rc composer/auth.json go/env containers/auth.json
       git/credentials gh/hosts.yml glab-cli/config.yml iam/credentials.json control-plane/credentials.json
       control-plane/login.json`,
    ),
    '/etc/pip.conf',
    ...inside(folder('CARGO_HOME', '.cargo'), 'credentials.toml credentials config.toml'),
    ...inside(folder('GRADLE_USER_HOME', '.gradle'), 'gradle.properties'),
    ...inside(folder('DOCKER_CONFIG', '.docker'), 'config.json'),
    ...inside(folder('CLAUDE_CONFIG_DIR', '.claude'), '.credentials.json settings.json'),
    ...inside(folder('CLAUDE_CONFIG_DIR', '.'), '.claude.json'),
    ...inside(folder('CODEX_HOME', '.codex'), 'auth.json'),
    ...inside(folder('XDG_DATA_HOME', '.local/share'), 'opencode/auth.json'),
    ...named.flatMap(([, paths = '']) => paths.split(delimiter).filter(Boolean)),
  ].map((path) => fromHome(path, settings));
}

/** The setting is an SSH key's path, which may be that of the public half, or an OpenPGP key's id. */
function signingKeyFiles(settings: Settings): string[] {
  const key = settings.environment[SIGNING_KEY_VARIABLE]?.trim();
  if (!key) return [];
  const keyring = join(settings.environment.GNUPGHOME || '~/.gnupg', 'private-keys-v1.d');
  return [key.replace(/\.pub$/, ''), ...(key.includes('/') ? [] : [keyring])];
}

function homeOf({ environment }: Settings): string {
  return environment.HOME || homedir();
}

function fromHome(path: string, settings: Settings): string {
  return path.startsWith('~/') ? join(homeOf(settings), path.slice(2)) : resolve(path);
}
