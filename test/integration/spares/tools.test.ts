import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { writeFiles } from '../../support/repositories.js';
import { toolsFolder } from '../../support/tools.js';
import { PACK, PROJECTS, SETUP } from './projects.js';
import { prepared, runnerFile, setupOf } from './support.js';

const TOOLS = toolsFolder('package-managers');
const PATH = [
  join(TOOLS, 'node_modules/.bin'),
  process.env.PATH,
  join(TOOLS, 'conda/bin'),
  join(TOOLS, 'rust/bin'),
].join(':');

/** Everything runs as it was built, from this very copy, and no tool finds anything to do. */
const AS_SET_UP = `
  is() { test "$1" = "$2" || { echo "Got '$1' for '$2'" >&2; exit 1; }; }
  is "$(with-npm/node_modules/.bin/greet) $(with-pnpm/node_modules/.bin/greet)" 'greet greet'
  is "$(.venv/bin/app) $(build/app) $(target/debug/app)" "base base base $(pwd -P)"
  is "$(git config core.hooksPath) $(git config user.note)" '.husky/_ '
  is "$(find with-* .venv -type f -links +1 -o -name extra)" ''
  is "$(git status --porcelain --untracked-files=no)" ''`;

const WORK = `
  sed -i s/base/work/ python/app.py main.c src/main.rs
  cmake -S . -B build; cmake --build build; cargo build --offline
  is "$(.venv/bin/app) $(build/app) $(target/debug/app)" "work work work $(pwd -P)"
  (cd with-pnpm; pnpm add --offline ../vendor/extra.tgz; node_modules/.bin/extra)
  echo 'process.exit(1)' | tee -a with-npm/node_modules/greet/cli.js >> with-pnpm/node_modules/greet/cli.js
  git config user.note mine; git add with-pnpm; git commit -qam Work`;

test.each(['bubblewrap', 'landlock', 'off'])(
  'npm, pnpm, an editable install, CMake, cargo and husky work where they land, with the sandbox %s',
  async (sandbox) => {
    const site = ownSite();
    writeFiles(site.forge.checkout, PROJECTS);
    execFileSync('sh', ['-ec', PACK], { cwd: site.forge.checkout });
    const base = site.forge.commit(runnerFile(SETUP));
    await site.up({
      ...DEFAULT_SANDBOX,
      PATH,
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
      CONTROL_PLANE_AGENT_SANDBOX: sandbox,
      CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: site.scripts,
    });
    const attempt = async (script: string) => {
      const task = site.task();
      const done = await task.attempt(script);
      expect(done.run.failureReason, done.sent).toBeNull();
      return { task, setup: setupOf(done) };
    };
    const allPrepared = async ({ container }) => {
      await until(() => !existsSync(container));
      return prepared(site, () => readdirSync(join(site.pool, '_prepared')).length);
    };

    await prepared(site);
    const reader = await attempt(`${AS_SET_UP}\ncargo build --offline 2>&1 | grep Compiling && exit 1; true`);
    expect(reader.setup).toMatchObject({ ahead: true, commit: base });
    const setups = () => site.daemon.log().match(/A spare is prepared/g).length;
    expect(await allPrepared(reader.task), 'Using the tools calls for no new setup').toBe(setups());
    const { task, setup } = await attempt(`${AS_SET_UP}\n${WORK}`);
    expect(setup.ahead).toBe(true);
    expect(task.changes()).toEqual([
      'M main.c',
      'M python/app.py',
      'M src/main.rs',
      'M with-pnpm/package.json',
      'A with-pnpm/pnpm-lock.yaml',
    ]);
    expect(task.messages()[0]).toContain('Checked-by: husky');

    // A task that fails keeps its spare, so each is looked at once, the spoilt one too.
    for (let left = await allPrepared(task); left > 0; left--) {
      const last = await site.task().attempt(`${AS_SET_UP}\nexit 7`);
      expect([last.run.failureReason, setupOf(last).ahead]).toEqual([expect.stringContaining(' 7'), true]);
    }
  },
  180_000,
);
