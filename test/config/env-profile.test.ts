import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { profileFromSettings } from '../../src/modules/config/env-profile.js';
import { isRefName } from '../../src/modules/config/pool-rules.js';
import { withoutCredentials } from '../../src/modules/config/repository-address.js';
import { readSettings } from '../../src/modules/config/settings.js';
import { problemsOf } from '../support/problems.js';
import { createForge } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

const REPO = 'https://forge.example/acme/service.git';
const SUPERPROJECT = 'https://forge.example/acme/all.git';

function profile(variables: Record<string, string>, options = {}) {
  const named = Object.entries(variables).map(([name, value]) => [
    name.startsWith('CONTROL_') ? name : `CONTROL_PLANE_AGENT_${name}`,
    value,
  ]);
  return profileFromSettings(
    readSettings({ CONTROL_PLANE_DATA_DIR: '/data', ...Object.fromEntries(named) }),
    options,
  );
}

describe('a profile from variables', () => {
  it('has no pool and no adapter when none is named', () => {
    expect(profile({})).toMatchObject({ pool: null, executor: { kind: '' }, work: { onlyAssigned: false } });
  });

  it('prefers the adapter variable to the fallback', () => {
    expect(profile({}, { adapter: 'codex' }).executor.kind).toBe('codex');
    expect(profile({ ADAPTER: 'echo' }, { adapter: 'codex' }).executor.kind).toBe('echo');
  });

  it('takes a URL for a forge, with the default folders', () => {
    expect(profile({ REPO }).pool).toMatchObject({
      root: '/data/worktrees',
      mirrorsDir: '/data/worktrees/.mirrors',
      repositories: [
        { source: { kind: 'forge', url: REPO }, directory: 'service', baseRef: 'HEAD', publish: true },
      ],
    });
  });

  it("takes a path for the operator's mirror, which publishes only with a remote", () => {
    const { path } = createForge(scratch());
    expect(profile({ REPO: path }).pool!.repositories).toMatchObject([
      { source: { kind: 'mirror', path, remote: null }, publish: false },
    ]);
    expect(profile({ REPO: path, PUSH_REMOTE: 'origin' }).pool!.repositories).toMatchObject([
      { source: { kind: 'mirror', remote: 'origin' }, publish: true },
    ]);
  });

  it.each([
    ['/work/shop/', '/work/shop', 'shop'],
    ['/work/shop/.git', '/work/shop/.git', 'shop'],
    ['/work/.dotfiles', '/work/.dotfiles', 'dotfiles'],
    ['git@forge.example:shop.git', 'git@forge.example:shop.git', 'shop'],
  ])('takes --repo %s for a forge, over the variable', (forge, url, directory) => {
    expect(profile({ REPO }, { forge }).pool!.repositories).toMatchObject([
      { source: { kind: 'forge', url }, directory, publish: true },
    ]);
  });

  it("never uses somebody's checkout as the mirror of a neighbour or superproject", () => {
    const { path, checkout } = createForge(scratch());
    const { neighbours, superproject } = profile({
      REPO,
      NEIGHBOURS: `./libs/sdk/=${path}, memory=${checkout} web=${REPO}`,
      SUPERPROJECT: checkout,
    }).pool!;
    expect(neighbours).toEqual([
      { path: 'libs/sdk', source: { kind: 'mirror', path, remote: null } },
      { path: 'memory', source: { kind: 'forge', url: checkout } },
      { path: 'web', source: { kind: 'forge', url: REPO } },
    ]);
    expect(superproject).toEqual({ source: { kind: 'forge', url: checkout }, ref: 'HEAD' });
  });

  it('serves local skills when they are named', () => {
    expect(profile({}).skills.protocols).toEqual([]);
    expect(profile({ CONTROL_PLANE_SKILLS_LOCAL_PACKAGES: 'acme' }).skills.protocols).toEqual(['local']);
  });
});

describe('start-up errors', () => {
  it.each([
    [{ WORKTREE_ROOT: '/pool' }, /WORKTREE_ROOT is set, but no repository is/],
    [{ REPO: join('/nowhere', 'x.git') }, /AGENT_REPO names \/nowhere\/x.git, which does not exist/],
    [{ REPO: 'ext::sh -c true' }, /AGENT_REPO is not a repository address/],
    [{ REPO, NEIGHBOURS: `sdk=${REPO}` }, /neighbours require a superproject that pins their revisions/],
    [{ REPO, SUPERPROJECT, NEIGHBOURS: 'sdk' }, /Entry 1 of \w+_NEIGHBOURS, "sdk", is not a pair/],
    [{ REPO, SUPERPROJECT, NEIGHBOURS: `../sdk=${REPO}` }, /NEIGHBOURS gives the folder "..\/sdk"/],
    [{ REPO, SUPERPROJECT, NEIGHBOURS: `service/sdk=${REPO}` }, /overlaps "service" of \w+_REPO_DIR/],
    [{ REPO, SUPERPROJECT, NEIGHBOURS: `a=${REPO},a=${REPO}` }, /overlaps "a"/],
    [{ REPO, REPO_DIR: '/etc' }, /REPO_DIR gives the folder "\/etc"/],
    [{ REPO, REPO_DIR: 'a/.GIT' }, /REPO_DIR gives the folder/],
    [{ REPO, BASE_REF: '--upload-pack=x' }, /BASE_REF is "--upload-pack=x"/],
    [{ REPO, SUPERPROJECT, SUPERPROJECT_REF: 'a..b' }, /SUPERPROJECT_REF is "a..b"/],
    [{ CONTROL_PLANE_SKILLS_HTTP_ALLOWED_ORIGINS: 'https://a.example/x' }, /ORIGINS\[0\] is not an origin/],
    [{ CONTROL_PLANE_SKILLS_LOCAL_ENV: '{"MY_TOKEN":"x"}' }, /"MY_TOKEN", which names a secret/],
    [{ CONTROL_PLANE_SKILLS_LOCAL_ENV: '{"LD_PRELOAD":"x"}' }, /reserved for the host/],
  ])('refuse %j', (variables, message) => {
    expect(problemsOf(() => profile(variables))).toEqual([expect.stringMatching(message)]);
  });

  it('come together, and never hold a password', () => {
    const problems = problemsOf(() =>
      profile({
        REPO: 'https://me:hunter2@[bad',
        NEIGHBOURS: 'https://me:hun,ter2@forge.example/a',
        BASE_REF: 'a b',
      }),
    );
    expect(problems).toHaveLength(5);
    expect(problems.join()).not.toMatch(/hun|ter2/);
  });
});

it('judges the name of a ref as git does', () => {
  const pieces = fc.constantFrom('a', 'b', 'é', '/', '.', '.lock', '@', '{', '-', ' ', '~', ':', '*', '\\');
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 4 }), (middle) => {
      const name = `x${middle}`;
      expect(isRefName(name)).toBe(spawnSync('git', ['check-ref-format', `refs/heads/${name}`]).status === 0);
    }),
    { seed: 2027, numRuns: 150 },
  );
});

it('shows an address without its password, whatever the password holds', () => {
  fc.assert(
    fc.property(fc.string(), (password) => {
      expect(withoutCredentials(`https://me:${password}@forge.example/a.git`)).toBe(
        'https://forge.example/a.git',
      );
    }),
    { seed: 2027 },
  );
});
