import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../config/settings.js';
import { findProgram } from '../find-program.js';
import { type PathRule, rules } from './path-rules.js';
import { createFolder, isTooWide, pathsIn } from './toolchains.js';

const NPM = 'HOME/.npm NPM_CONFIG_CACHE npm_config_cache';
/** By the program that fills them. Where it is installed they are created, since only what exists can be shared. */
const CACHES: Readonly<Record<string, string>> = {
  npm: `${NPM} COREPACK_HOME PLAYWRIGHT_BROWSERS_PATH XDG_CACHE_HOME/node
    XDG_CACHE_HOME/node-gyp XDG_CACHE_HOME/ms-playwright XDG_CACHE_HOME/Cypress HOME/.cache/puppeteer`,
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
const CACHE_LOCKS = 'CARGO_HOME/.package-cache CARGO_HOME/.package-cache-mutate';
/** Their archives are checked against the lock file at every install. What the others hold is run as it lies. */
const CHECKED = `${NPM} HOME/.yarn/berry`;

/** The package caches, which every process may write to. */
export class Caches {
  private readonly rules: readonly PathRule[];
  /** Where npx keeps unpacked programs, inside npm's cache. */
  private readonly npx: readonly string[];

  constructor(environment: Environment) {
    const found = (list: string): string[] =>
      pathsIn(list, environment).filter((path) => existsSync(path) && !isTooWide(path, environment));
    for (const [program, caches] of Object.entries(CACHES)) {
      if (findProgram(program, environment.PATH)) pathsIn(caches, environment).forEach(createFolder);
    }
    this.npx = found(NPM).map((cache) => join(cache, '_npx'));
    const all = [...found(Object.values(CACHES).join(' ')), ...this.npx];
    this.rules = [
      ...rules('writable', all, { shared: true, unchecked: true }),
      ...rules('writable', found(`${CHECKED} ${CACHE_LOCKS}`), { shared: true }),
    ];
  }

  /** Only what exists can be mounted over, and the user may have cleared npx's folder since the last call. */
  currentRules(): readonly PathRule[] {
    this.npx.forEach(createFolder);
    return this.rules;
  }
}
