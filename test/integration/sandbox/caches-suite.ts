import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import type { sandboxed } from './files-suite.js';

/** Each cache in the home folder, and how its program finds it. */
const CACHES = {
  '.npm': '$(npm config get cache)',
  '.yarn/berry': '${YARN_GLOBAL_FOLDER:-~/.yarn/berry}',
  '.cargo/registry': '${CARGO_HOME:-~/.cargo}/registry',
  'go/pkg': '${GOPATH:-~/go}/pkg',
  '.cache/pip': '${XDG_CACHE_HOME:-~/.cache}/pip',
  '.m2/repository': `$(echo "$JAVA_TOOL_OPTIONS" | grep -oP 'maven.repo.local=\\K[^"]+' || echo ~/.m2/repository)`,
};
const each = (command: string) => `for cache in ${Object.values(CACHES).join(' ')}; do ${command}; done`;

export function cachesSuite(sandbox: ReturnType<typeof sandboxed>) {
  it('keeps what a task writes to a cache from other tasks and from the user', async () => {
    const folder = scratch();
    const names = Object.keys(CACHES);
    // The first stays empty, and the user has filled the others.
    writeFiles(
      join(folder, 'home'),
      Object.fromEntries(names.slice(1).map((name) => [`${name}/entry`, 'mine\n'])),
    );
    const { sh, home } = sandbox(folder);
    await sh(
      `${each('echo planted > $cache/entry')}; cd; for p in ${names.join(' ')}; do echo planted > $p/entry; done`,
    );
    const planted = each('grep -hs planted $cache/entry');
    expect((await sh(planted)).lines).toEqual(names.map(() => 'planted'));
    expect((await sh(planted, { owner: 'T-2' })).lines).toEqual([]);
    expect(readdirSync(join(home, '.npm'))).not.toContain('entry');
    for (const name of names.slice(1)) expect(readFileSync(join(home, name, 'entry'), 'utf8')).toBe('mine\n');
  });

  it("keeps a task's downloads when the user first fills a cache, or empties one", async () => {
    const folder = scratch();
    const home = join(folder, 'home');
    mkdirSync(join(home, 'go/pkg'), { recursive: true });
    writeFiles(home, { '.cache/pip/mine': '' });
    const { sh } = sandbox(folder);
    const files = `${CACHES['go/pkg']}/module ${CACHES['.cache/pip']}/wheel`;
    await sh(`echo fetched | tee ${files}`);
    writeFiles(home, { 'go/pkg/mine': '' });
    rmSync(join(home, '.cache/pip/mine'));
    expect((await sh(`cat ${files}`)).lines).toEqual(['fetched', 'fetched']);
  });

  it("shows the user's installed browsers and Cargo's settings, and a cache that a setting opens", async () => {
    const folder = scratch();
    const home = join(folder, 'home');
    writeFiles(home, {
      'browsers/one/program': 'browser\n',
      '.cargo/config.toml': 'settings\n',
      '.cargo/git/a': '',
    });
    const { sh } = sandbox(folder, {
      PLAYWRIGHT_BROWSERS_PATH: join(home, 'browsers'),
      CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: join(home, '.npm'),
    });
    const { lines } =
      await sh(`set -e; cd $PLAYWRIGHT_BROWSERS_PATH; mkdir two; touch \${npm_config_cache:-~/.npm}/own
      cat one/program \${CARGO_HOME:-~/.cargo}/config.toml`);
    expect(lines).toEqual(['browser', 'settings']);
    expect(readdirSync(join(home, 'browsers'))).toEqual(['one']);
    expect(readdirSync(join(home, '.npm'))).toContain('own');
  });

  it("lets npm install from another task's download, unless that was changed", async () => {
    const folder = scratch();
    const { sh } = sandbox(folder);
    writeFiles(join(folder, 'work'), {
      'package.json': '{}',
      'package/package.json': '{"name":"greet","version":"1.0.0"}',
      'package/index.js': 'console.log("greet")',
    });
    const first = await sh(`set -e; tar czf greet.tgz package; npm install --offline ./greet.tgz
      rm -r greet.tgz package node_modules`);
    expect(first.exitCode, first.stderrTail).toBe(0);
    const install = 'npm ci --offline >&2 && node node_modules/greet';
    const spoil =
      'find -L $(npm config get cache)/_cacache -path "*content-v2*" -type f -exec sh -c "echo x >> {}" ";"';
    expect((await sh(`${install}; ${spoil}`, { owner: 'T-2' })).lines).toEqual(['greet']);
    expect(await sh(install, { owner: 'T-3' })).toMatchObject({
      lines: [],
      stderrTail: expect.stringContaining('corrupted'),
    });
  });
}
