import { describe, expect, it } from 'vitest';
import { profileFromAgent } from '../../../src/modules/config/agent/agent-profile.js';
import { selectRepository } from '../../../src/modules/config/select-repository.js';
import { readSettings } from '../../../src/modules/config/settings.js';
import { description } from '../../support/descriptions.js';
import { problemsOf } from '../../support/problems.js';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

const url = (name: string) => `https://forge.example/acme/${name}.git`;
const settings = readSettings({
  CONTROL_PLANE_AGENT_WORKTREE_ROOT: '/pool',
  CONTROL_PLANE_AGENT_REPO: url('ignored'),
  CONTROL_PLANE_AGENT_CHECKS: 'on',
});
const profile = (spec = {}, workspaceId: string | null = null) =>
  profileFromAgent(
    { key: 'coder', workspaceId, revision: { id: 'r', revision: 3, spec: description(spec).spec } },
    settings,
  );

const catalog = {
  work: { onlyAssigned: false },
  workingCopy: {
    repositoryField: 'repo',
    superproject: 'all',
    publish: false,
    repositories: {
      all: { url: url('all'), baseRef: 'stable' },
      shop: { url: url('shop'), directory: 'apps/shop', publish: true, aliases: ['Магазин'] },
    },
  },
};

describe('a profile from a revision', () => {
  it('replaces the variables even where it is silent', () => {
    expect(profile()).toMatchObject({
      agent: { key: 'coder', revisionId: 'r' },
      work: { onlyAssigned: true },
      executor: { kind: 'echo', params: {}, instructions: null },
      pool: null,
      checks: false,
      drainSeconds: 14_400,
    });
    expect(profile({ placement: 'none' }).drainSeconds).toBeNull();
  });

  it('filters by the workspace that the server resolved, and never drops the filter', () => {
    expect(profile({ work: { workspace: 'slug' } }, 'id').work.workspaceId).toBe('id');
    expect(() => profile({ work: { workspace: 'slug' } })).toThrow('spec.work.workspace');
  });

  it('describes one repository with its neighbours', () => {
    const workingCopy = {
      repository: url('shop'),
      neighbours: { 'libs/sdk': url('sdk') },
      superproject: url('all'),
    };
    expect(profile({ workingCopy }).pool).toEqual({
      root: '/pool',
      mirrorsDir: '/pool/.mirrors',
      repositoryField: null,
      repositories: [
        {
          key: null,
          aliases: [],
          source: { kind: 'forge', url: url('shop') },
          directory: 'shop',
          baseRef: 'HEAD',
          publish: true,
        },
      ],
      neighbours: [{ path: 'libs/sdk', source: { kind: 'forge', url: url('sdk') } }],
      superproject: { source: { kind: 'forge', url: url('all') }, ref: 'HEAD' },
    });
  });

  it('takes only a bare repository with an origin for a mirror', () => {
    const forge = createForge(scratch());
    const source = (repository: string) =>
      profile({ workingCopy: { repository } }).pool!.repositories[0].source;
    expect([source(forge.path).kind, source(forge.checkout).kind]).toEqual(['forge', 'forge']);
    forge.git('remote', 'add', 'origin', url('shop'));
    expect(source(forge.path)).toEqual({ kind: 'mirror', path: forge.path, remote: 'origin' });
  });

  it('describes a catalog, which takes assigned tasks only', () => {
    expect(profile(catalog)).toMatchObject({
      work: { onlyAssigned: true },
      pool: {
        repositoryField: 'repo',
        repositories: [
          { key: 'all', directory: 'all', publish: false },
          { key: 'shop', directory: 'apps/shop', publish: true },
        ],
        superproject: { source: { url: url('all') }, ref: 'stable' },
      },
    });
  });

  it('gives local skills their variables', () => {
    const spec = {
      executor: { kind: 'skills', params: { env: { REGION: 'eu' } } },
      skills: { local: ['acme'] },
    };
    expect(profile(spec).skills).toMatchObject({
      protocols: ['local'],
      concurrency: 1,
      env: { REGION: 'eu' },
    });
  });

  it('passes over fields of a newer server, but not a misspelt one in the working copy', () => {
    expect(problemsOf(() => profile({ budget: 1, work: { shift: 1 }, placement: { replicas: 99 } }))).toEqual(
      [],
    );
    expect(problemsOf(() => profile({ workingCopy: { repository: url('a'), publsh: false } }))).toEqual([
      'Agent coder, revision 3: spec.workingCopy.publsh is not a known field.',
    ]);
  });
});

describe("a task's repository", () => {
  it('is the only one, without a catalog', () => {
    const { pool } = profile({ workingCopy: { repository: url('shop') } });
    expect(selectRepository(pool!, { repo: 'other' }).directory).toBe('shop');
  });

  it.each(['shop', ' SHOP ', 'магазин'])('is found in a catalog as %j', (repo) => {
    expect(selectRepository(profile(catalog).pool!, { repo }).key).toBe('shop');
  });

  it.each([undefined, '', 'other', 7, url('shop')])('is unknown as %j', (repo) => {
    expect(() => selectRepository(profile(catalog).pool!, { repo })).toThrow(
      expect.objectContaining({
        code: 'repository_unknown',
        message: expect.stringMatching(/^[^/]*one of: all, shop\.$/),
      }),
    );
  });
});
