import { existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { Environment } from '../../config/settings.js';
import { follow, holds, type PathRule, rules } from './path-rules.js';

/** Where each variable's folder lies in the home folder when it is not set. */
export const XDG_FOLDERS = {
  XDG_CONFIG_HOME: '.config',
  XDG_CACHE_HOME: '.cache',
  XDG_DATA_HOME: '.local/share',
  XDG_STATE_HOME: '.local/state',
};
const USUAL: Readonly<Record<string, string>> = {
  ...XDG_FOLDERS,
  CARGO_HOME: '.cargo',
  RUSTUP_HOME: '.rustup',
  GRADLE_USER_HOME: '.gradle',
  GOPATH: 'go',
  PYENV_ROOT: '.pyenv',
  NVM_DIR: '.nvm',
  VOLTA_HOME: '.volta',
};

const REGISTRY_SETTINGS = `HOME/.npmrc HOME/.yarnrc HOME/.yarnrc.yml HOME/.bunfig.toml XDG_CONFIG_HOME/pnpm
  HOME/.pip/pip.conf XDG_CONFIG_HOME/pip XDG_CONFIG_HOME/uv XDG_CONFIG_HOME/pypoetry HOME/.condarc
  CARGO_HOME/config.toml CARGO_HOME/credentials.toml CARGO_HOME/env XDG_CONFIG_HOME/go/env
  HOME/.m2/settings.xml HOME/.m2/toolchains.xml GRADLE_USER_HOME/gradle.properties GRADLE_USER_HOME/init.d
  HOME/.bundle/config HOME/.nuget/NuGet/NuGet.Config HOME/.composer/auth.json XDG_CONFIG_HOME/composer
  HOME/.tool-versions XDG_CONFIG_HOME/mise`;

const TOOLCHAINS = `RUSTUP_HOME CARGO_HOME/bin PYENV_ROOT NVM_DIR VOLTA_HOME PNPM_HOME GEM_HOME VIRTUAL_ENV JAVA_HOME GOROOT
  DOTNET_ROOT HOME/.local/lib HOME/.asdf HOME/.sdkman XDG_DATA_HOME/mise XDG_DATA_HOME/uv/python`;

/** Folders that hold more than a toolchain, so that a variable which names one does not show it whole. */
export const MIXED_FOLDER_VARIABLE = /^(XDG_\w+|HOME|TMPDIR|PWD|CARGO_HOME|GRADLE_USER_HOME|GOPATH)$/;

export const homeFolder = (environment: Environment): string => environment.HOME || homedir();

/** The folder that a variable names, or the usual one. */
export function folderOf(variable: string, environment: Environment): string | undefined {
  if (variable === 'HOME') return homeFolder(environment);
  const usual = USUAL[variable];
  return environment[variable]?.split(':')[0] || (usual && join(homeFolder(environment), usual));
}

/** Where a path that is relative to the home folder lies, if an XDG variable has moved it. */
export function inHome(path: string, environment: Environment): string {
  const [variable = 'HOME', usual = ''] =
    Object.entries(XDG_FOLDERS).find(([, name]) => holds(name, path)) ?? [];
  return join(folderOf(variable, environment) ?? '', path.slice(usual.length));
}

/** Whether showing `path` would show the home folder, or a folder of everyone's. */
export function isTooWide(path: string, environment: Environment): boolean {
  const home = homeFolder(environment);
  const wide = [
    home,
    ...['.local/share', '.config', '.cache'].map((name) => join(home, name)),
    '/tmp',
    '/var/tmp',
    '/run',
  ];
  const { real } = follow(path);
  return wide.some((folder) => holds(real, follow(folder).real));
}

/** The paths of a list whose entries each begin with a variable, as `HOME/.npmrc` does. */
export function pathsIn(list: string, environment: Environment): string[] {
  return list.split(/\s+/).flatMap((entry) => {
    const [variable = '', ...rest] = entry.split('/');
    const folder = folderOf(variable, environment);
    return folder ? [join(folder, ...rest)] : [];
  });
}

/** The programs on PATH with what they need, and registry settings. */
export function toolchainRules(environment: Environment): PathRule[] {
  const paths = (list: string): string[] => pathsIn(list, environment);
  const programs = (environment.PATH ?? '').split(':').filter((folder) => isAbsolute(folder));
  const own = programs.filter((folder) => existsSync(folder) && !holds('/usr', follow(folder).real));
  const installs = [...own, ...own.flatMap(linkedFolders)].map((folder) => installOf(folder, environment));
  const toolchains = [...installs, ...paths(TOOLCHAINS)].filter((path) => !holds('/usr', path));
  return [
    ...rules('readable', [...programs, ...paths(REGISTRY_SETTINGS)]),
    ...rules('readable', toolchains, { layered: true }),
  ].filter(({ path }) => existsSync(path) && !isTooWide(path, environment));
}

/** The tree that the programs in `folder` were installed with. A project that merely has a `bin` is none. */
export function installOf(folder: string, environment: Environment): string {
  const modules = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (modules) return modules;
  const parent = dirname(folder);
  const has = (...names: string[]): boolean => names.some((name) => existsSync(join(parent, name)));
  const isInstall =
    has('libexec', 'versions', 'pyvenv.cfg', 'conda-meta') ||
    (has('lib', 'pkg') && !has('.git', 'src')) ||
    has('pkg/tool');
  return /^(s?bin|shims|condabin)$/.test(basename(folder)) && isInstall && !isTooWide(parent, environment)
    ? parent
    : folder;
}

/** Where the links in a folder of programs lead, as those of pipx and `npm link` do. */
function linkedFolders(folder: string): string[] {
  try {
    const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
    const targets = links.map(({ name }) => follow(join(folder, name)).real);
    const folders = targets
      .filter((path) => existsSync(path) && statSync(path).isFile())
      .map((path) => dirname(path));
    return [...new Set(folders)].filter((path) => /\/bin$|\/node_modules\//.test(path));
  } catch {
    return [];
  }
}

/** Where the daemon cannot create a folder, a process of the same user cannot either. */
export function createFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch {
    // As under a read-only HOME. A program that needs the folder says so itself.
  }
}
