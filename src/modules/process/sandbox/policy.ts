import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { poolFolders, runtimeFolder } from '../../config/folders.js';
import type { Profile } from '../../config/profile.js';
import { absolutePath } from '../../config/setting-kinds.js';
import type { Environment, Settings } from '../../config/settings.js';
import { CACHE_VARIABLES } from '../environment.js';
import { globalGitFiles, repositoryRules } from './git-paths.js';
import { type PathRule, rules } from './mounts.js';

const HOME_SECRETS =
  '.gitconfig .git-credentials .git-credential-cache .cache/git .netrc .ssh .gnupg .kube .pgpass .control-plane-agent';
const CONFIG_SECRETS = 'git iam control-plane gh glab-cli tea';
/** Read by the user's shell or service manager, and so by whatever starts the daemon. */
const HOME_STARTUP = '.profile .bashrc .bash_profile .zshrc .zshenv .zprofile .npmrc .config/systemd';
const SYSTEM_SECRETS =
  '/run/secrets /var/run/secrets /run/credentials /run/fleet /run/user /run/dbus /run/systemd/private /run/docker.sock /run/containerd /run/podman';
const SECRET_PATH_VARIABLE =
  /(TOKEN|SECRET|PASSWORD|KEY|CREDENTIALS?|SETTINGS)_FILE$|^(SSH_AUTH_SOCK|KUBECONFIG|GIT_CONFIG_GLOBAL|XDG_RUNTIME_DIR)$/;

export const homeFolder = ({ environment }: Settings): string => environment.HOME || homedir();

const inside = (folder: string, names: string): string[] =>
  names.split(' ').map((name) => join(folder, name));

/** What every sandbox of one runner shows and hides. Of two rules for one path, the later holds. */
export function standingRules(settings: Settings, profile: Profile): PathRule[] {
  const { environment, agent } = settings;
  const home = homeFolder(settings);
  const caches = CACHE_VARIABLES.map((name) => environment[name]);
  return [
    ...rules('writable', caches),
    ...rules('readable', ['/usr', '/etc', ...daemonCode(settings, profile), ...inside(home, HOME_STARTUP)]),
    ...repositoryRules(profile.pool),
    ...rules('hidden', [...stateFolders(settings, profile), ...credentialPaths(settings)]),
    ...rules('writable', [home, '/tmp', '/var/tmp', environment.TMPDIR]),
    ...rules('writable', agent.sandboxWritable.map(absolutePath)),
    ...rules('hidden', agent.sandboxHidden.map(absolutePath)),
  ];
}

/** A file or socket that a passed variable names is shown: the variable would be of no use without it. */
export function grantedPaths(variables: Environment): string[] {
  const named = Object.entries(variables).filter(
    ([name]) => SECRET_PATH_VARIABLE.test(name) || /_CREDENTIALS$|^DOCKER_HOST$/.test(name),
  );
  return named.map(([, value = '']) => value.replace(/^unix:\/\//, ''));
}

/** Folders that must exist before a sandbox starts, since only what exists can be protected. */
export function foldersToReserve(settings: Settings, profile: Profile): string[] {
  const home = homeFolder(settings);
  const programs = searchFolders(settings).filter(
    (path) => path.startsWith(`${home}/`) && !path.includes('node_modules'),
  );
  const gitFolders = [join(home, '.ssh'), join(settings.connection.configHome, 'git')];
  const pool = profile.pool ? [profile.pool.root, profile.pool.mirrorsDir] : [];
  return [...pool, ...(existsSync(home) ? [...gitFolders, ...programs] : [])];
}

function stateFolders(settings: Settings, { pool }: Profile): string[] {
  const { dataDir } = settings.host;
  const { root, mirrorsDir } = pool ?? poolFolders(settings);
  return [dataDir, join(dataDir, 'server'), root, mirrorsDir, runtimeFolder(settings, pool)];
}

function credentialPaths(settings: Settings): (string | undefined)[] {
  const { environment, connection } = settings;
  const home = homeFolder(settings);
  const named = Object.keys(environment).filter((name) => SECRET_PATH_VARIABLE.test(name));
  return [
    ...inside(home, HOME_SECRETS),
    ...inside(connection.configHome, CONFIG_SECRETS),
    ...SYSTEM_SECRETS.split(' '),
    `/tmp/tmux-${process.getuid?.()}`,
    ...named.map((name) => environment[name]),
    ...globalGitFiles(home, settings),
  ];
}

/** All that the daemon may load or run later: itself, its libraries, Node, plugins, the hook and programs on PATH. */
function daemonCode(settings: Settings, { skills }: Profile): (string | undefined)[] {
  const { agent, runner, environment } = settings;
  const library = createRequire(import.meta.url).resolve('@nestjs/common');
  const configured = [...agent.plugins, ...skills.local, ...(runner.publishHook?.split(/\s+/) ?? [])];
  return [
    fileURLToPath(new URL('../../../..', import.meta.url)),
    /^.*?\/node_modules(?=\/)/.exec(library)?.[0],
    dirname(process.execPath),
    join(process.execPath, '../../lib/node_modules'),
    ...searchFolders(settings),
    ...(environment.PYTHONPATH?.split(':') ?? []),
    ...configured
      .filter((word) => /^[.~/]/.test(word))
      .map((word) => absolutePath(word.replace(/:\w+$/, ''))),
  ];
}

function searchFolders({ environment }: Settings): string[] {
  return environment.PATH?.split(':') ?? [];
}
