import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { selectRepository } from '../../src/modules/config/select-repository.js';
import { createForge } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { openPool, repositoryAt } from '../workspace/pool.js';

const gitmodules = (path: string, name: string) => ({
  '.gitmodules': `[submodule "${name}"]\n\tpath = ${path}\n\turl = ../${name}.git\n`,
});

function forges() {
  const folder = scratch();
  const service = createForge(folder);
  const sdk = createForge(folder, 'sdk', { version: '1\n', '.gitignore': 'out/\n' });
  const second = sdk.commit({ version: '2\n' });
  const superproject = createForge(folder, 'super', gitmodules('libs/sdk', 'sdk'));
  const pin = (commit: string) => superproject.commit({}, { 'libs/sdk': commit });
  pin(sdk.first);
  const pinning = {
    superproject: { source: { kind: 'forge', url: superproject.path }, ref: 'HEAD' },
  } as const;
  return { folder, service, sdk, second, superproject, pin, pinning };
}

describe('a neighbour', () => {
  async function setUp(path = 'libs/sdk') {
    const all = forges();
    const neighbours = [{ path, source: { kind: 'forge', url: all.sdk.path } } as const];
    return { ...all, ...(await openPool(all.folder, all.service.path, {}, { ...all.pinning, neighbours })) };
  }

  it('stands at its pin, follows it between attempts, and is recycled', async () => {
    const { attempt, abandon, sdk, second, pin, poolStatus } = await setUp();
    expect(
      (await abandon('T-1', 'mkdir ../libs/sdk/out; echo 1 > ../libs/sdk/out/x')).checkpoint.neighbours,
    ).toEqual({ 'libs/sdk': sdk.first });
    pin(second);
    expect(await attempt('T-1', 'cat ../libs/sdk/version')).toMatchObject({
      output: '2',
      checkpoint: { neighbours: { 'libs/sdk': second } },
    });
    const { spareMisses } = poolStatus.metrics();
    pin(sdk.first);
    expect((await attempt('T-2', 'cd ../libs/sdk; cat version; git status --short --ignored')).output).toBe(
      '1',
    );
    expect(poolStatus.metrics().spareMisses).toBe(spareMisses);
  });

  it('is not switched once changed, and the commit made in it is saved', async () => {
    const { attempt, sdk, second, pin, root } = await setUp();
    expect(
      (await attempt('T-1', 'echo 1 > one; cd ../libs/sdk; echo mine > version; git commit -qam mine')).hold,
    ).toBe('neighbour_modified');
    pin(second);
    const next = await attempt('T-1', `cd ../libs/sdk; cat version; git checkout -q ${sdk.first}`);
    expect(next).toMatchObject({
      output: 'mine',
      status: 'published',
      savedRefs: [expect.stringContaining('detached')],
    });
    expect(next.workspace.notes).toEqual([expect.stringContaining('libs/sdk has been changed')]);
    expect(existsSync(join(root, 'T-1'))).toBe(false);
  });

  it('must be a submodule, pinned at a commit that exists', async () => {
    await expect((await setUp('sdk')).acquire('T-1')).rejects.toThrow(
      'sdk is not a submodule of the superproject',
    );
    const { acquire, pin, service, attempt, second } = await setUp();
    pin(service.first);
    await expect(acquire('T-1')).rejects.toThrow(`invalid reference: ${service.first}`);
    pin(second);
    expect((await attempt('T-1', 'cat ../libs/sdk/version')).output).toBe('2');
  });
});

describe('a submodule of the repository', () => {
  async function setUp() {
    const all = forges();
    return { ...all, ...(await openPool(all.folder, all.superproject.path)) };
  }

  it('is filled, and may be moved only to a commit that its forge has', async () => {
    const { attempt, superproject, second } = await setUp();
    expect(await attempt('T-1', 'cat libs/sdk/version; git status --short')).toMatchObject({
      output: '1',
      status: 'no_changes',
    });
    expect((await attempt('T-2', 'echo mine > libs/sdk/version')).hold).toBe('submodule_modified');
    expect((await attempt('T-2', 'git -C libs/sdk commit -qam mine; git commit -qam moved')).hold).toBe(
      'submodule_modified',
    );
    expect((await attempt('T-3', `git -C libs/sdk checkout -q ${second}; git add libs/sdk`)).status).toBe(
      'published',
    );
    expect(superproject.git('rev-parse', 'task/T-3:libs/sdk')).toBe(second);
  });

  it('never goes back to an older pointer after the base is merged', async () => {
    const { attempt, abandon, pin, second, superproject } = await setUp();
    await abandon('T-1', 'echo 1 > one; git add one; git commit -qm one');
    pin(second);
    const held = await attempt('T-1', 'git merge -q --no-edit main; git add -A');
    expect(held.hold).toBe('neighbour_pointer_regressed');
    expect((await attempt('T-1', /"(git restore .*)"/.exec(held.message)![1])).status).toBe('published');
    expect(superproject.git('rev-parse', 'task/T-1:libs/sdk')).toBe(second);
  });

  it('stays empty with a note when it cannot be fetched, and what is written there is kept', async () => {
    const { attempt, superproject } = await setUp();
    superproject.commit(gitmodules('libs/sdk', 'missing'));
    const held = await attempt('T-1', 'echo 1 > libs/sdk/one');
    expect(held).toMatchObject({
      hold: 'submodule_modified',
      workspace: { notes: [expect.stringContaining('libs/sdk is empty')] },
    });
  });
});

describe('a catalog', () => {
  async function setUp() {
    const all = forges();
    const repositories = Object.entries({ service: all.service, sdk: all.sdk, super: all.superproject }).map(
      ([key, { path }]) => repositoryAt(path, { key, directory: key }),
    );
    const opened = await openPool(
      all.folder,
      repositories[0],
      {},
      { ...all.pinning, repositories, repositoryField: 'repo' },
    );
    const inRepository = (repo: string, neighbours: string[] = []) => ({
      repository: selectRepository(opened.config, { repo }),
      chooseNeighbours: async () => neighbours,
    });
    return { ...all, ...opened, repositories, inRepository };
  }

  it('lays neighbours beside a copy, and inside that of the superproject', async () => {
    const { attempt, inRepository, sdk } = await setUp();
    const expected = { output: '1', checkpoint: { neighbours: { sdk: sdk.first }, agentsMdBase: null } };
    expect(await attempt('T-1', 'cat ../sdk/version', inRepository('service', ['sdk']))).toMatchObject(
      expected,
    );
    expect(await attempt('T-2', 'cat libs/sdk/version', inRepository('super', ['sdk']))).toMatchObject(
      expected,
    );
    expect((await attempt('T-3', 'echo 3 > libs/sdk/version', inRepository('super', ['sdk']))).hold).toBe(
      'neighbour_modified',
    );
    await expect(attempt('T-4', 'true', inRepository('service', ['other']))).rejects.toMatchObject({
      code: 'runner_config_invalid',
    });
  });

  it('lets a task change its repository only while it has no work', async () => {
    const { attempt, abandon, inRepository, repositories, pinning } = await setUp();
    await abandon('T-1', 'true');
    expect((await attempt('T-1', 'cat version; echo 1 > one', inRepository('sdk'))).output).toBe('2');
    await expect(attempt('T-1', 'true', inRepository('service'))).rejects.toMatchObject({
      code: 'repository_changed',
    });
    const other = await openPool(
      scratch(),
      repositories[0],
      {},
      { ...pinning, repositories, repositoryField: 'repo' },
    );
    await expect(other.acquire('T-1', { previousRepositoryKey: 'sdk' })).rejects.toMatchObject({
      code: 'repository_changed',
    });
  });
});
