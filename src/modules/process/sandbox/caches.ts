import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../../config/settings.js';
import { findProgram } from '../find-program.js';
import { follow, type PathRule, type Policy, rules } from './path-rules.js';
import { layerName, type PrivateFolder } from './private-folders.js';
import { createFolder, isTooWide, pathsIn } from './toolchains.js';

const NPM = 'HOME/.npm NPM_CONFIG_CACHE npm_config_cache';
/** Each folder in them is an installed program, which no package manager fetches again by itself. */
const BROWSERS = 'PLAYWRIGHT_BROWSERS_PATH XDG_CACHE_HOME/ms-playwright XDG_CACHE_HOME/Cypress';
/** By the program that fills them. Where it is installed they are created, since only what exists can be mounted over. */
const CACHES: Readonly<Record<string, string>> = {
  npm: `${NPM} COREPACK_HOME XDG_CACHE_HOME/node ${BROWSERS}
    XDG_CACHE_HOME/node-gyp HOME/.cache/puppeteer`,
  pnpm: 'PNPM_HOME/store XDG_DATA_HOME/pnpm/store XDG_CACHE_HOME/pnpm',
  yarn: 'YARN_CACHE_FOLDER XDG_CACHE_HOME/yarn HOME/.yarn/berry',
  bun: 'HOME/.bun/install/cache',
  deno: 'XDG_CACHE_HOME/deno',
  pip: 'PIP_CACHE_DIR XDG_CACHE_HOME/pip',
  uv: 'UV_CACHE_DIR XDG_CACHE_HOME/uv',
  // Not its virtual environments, which go by the copy's path: a prepared spare has the same for every task.
  poetry: 'XDG_CACHE_HOME/pypoetry/cache XDG_CACHE_HOME/pypoetry/artifacts',
  cargo: 'CARGO_HOME/registry CARGO_HOME/git',
  go: 'GOCACHE GOMODCACHE GOPATH/pkg XDG_CACHE_HOME/go-build',
  java: 'HOME/.m2/repository HOME/.m2/wrapper GRADLE_USER_HOME/caches GRADLE_USER_HOME/wrapper',
  sbt: 'HOME/.ivy2/cache HOME/.sbt/boot XDG_CACHE_HOME/coursier',
  dotnet: 'HOME/.nuget/packages',
  composer: 'XDG_CACHE_HOME/composer',
  bundle: 'HOME/.bundle/cache',
  ccache: 'XDG_CACHE_HOME/ccache',
};

const isFilled = (folder: string): boolean => existsSync(folder) && readdirSync(folder).length > 0;

/** The package caches, which every process may write to. `withOwnCaches` decides where those writes go. */
export class Caches {
  private readonly rules: readonly PathRule[];

  constructor(environment: Environment) {
    const found = (list: string): string[] =>
      pathsIn(list, environment).filter((path) => existsSync(path) && !isTooWide(path, environment));
    for (const [program, caches] of Object.entries(CACHES)) {
      if (findProgram(program, environment.PATH)) pathsIn(caches, environment).forEach(createFolder);
    }
    const npx = found(NPM).map((cache) => join(cache, '_npx'));
    this.rules = [
      ...rules('writable', found(Object.values(CACHES).join(' ')), { shared: true, cache: 'packages' }),
      ...rules('writable', found(NPM), { shared: true, cache: 'npm' }),
      ...rules('writable', npx, { shared: true, cache: 'packages' }),
      ...rules('writable', found(BROWSERS), { shared: true, cache: 'programs' }),
    ];
  }

  /** The user may have deleted one since the last call. */
  currentRules(): readonly PathRule[] {
    for (const { path } of this.rules) if (!existsSync(path)) createFolder(path);
    return this.rules;
  }
}

/**
 * Keeps what a task puts in a cache from other tasks and from the user, who would run it with no check. A cache that the
 * user has filled goes under a layer if there are `overlays`. Otherwise a folder of the task's own stands in for it.
 * Once either holds a download it stays, whatever the user does: a spare's `setup` may have run hours ago.
 */
export function withOwnCaches(policy: Policy, own: PrivateFolder, overlays: boolean): PathRule[] {
  return [...policy.rules.values()].flatMap((rule) => {
    if (!rule.cache) return [rule];
    const around = policy.at(dirname(rule.path));
    if (around.cache && around.cache !== 'npm') return [];
    const isOpened = around.access === 'writable' && !around.shared;
    if (isOpened) return [rule];
    if (rule.cache === 'npm') return withSharedArchives(rule, own);
    const entries = readdirSync(rule.path, { withFileTypes: true });
    const [layer, standIn] = [layerName(rule.path), `${layerName(rule.path)}.cache`];
    const isUsed = (name: string): boolean => isFilled(join(own.path, 'layers', name));
    if (overlays && !isUsed(standIn) && (entries.length > 0 || isUsed(layer)))
      return [{ ...rule, layered: true }];
    const source = follow(own.folder('layers', standIn)).real;
    const programs = entries
      .filter((entry) => rule.cache === 'programs' && entry.isDirectory() && /^[^._]/.test(entry.name))
      .map(({ name }) => join(rule.path, name));
    return [{ ...rule, source }, ...rules('readable', programs)];
  });
}

/**
 * npm names each archive by its hash and checks that at every read, so all can share them. The index, which says what a
 * package's hash is, stays with the task. It lies outside a prepared spare, which npm's logs would spoil.
 */
function withSharedArchives(rule: PathRule, own: PrivateFolder): PathRule[] {
  const archives = join(rule.path, '_cacache/content-v2');
  const source = follow(own.folder('npm', layerName(rule.path))).real;
  createFolder(archives);
  const isReal = existsSync(archives) && follow(archives).real === archives;
  return [{ ...rule, source }, ...rules('writable', isReal ? [archives] : [], { shared: true })];
}
