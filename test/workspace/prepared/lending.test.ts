import { existsSync, readdirSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { PoolAdmin } from '../../../src/modules/workspace/pool-admin.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { repositoryAt, sh } from '../pool.js';
import { openPreparing, runnerFile } from './support.js';

const INSTALL = 'mkdir -p out; cat lock > out/installed';

async function setUp(file = runnerFile(INSTALL, ['lock', 'packages/*/manifest']), env = {}) {
  const folder = scratch();
  const forge = createForge(folder, 'service', {
    '.gitignore': 'out/\n',
    lock: '1\n',
    'a.txt': 'a\n',
    ...file,
  });
  const open = (more = {}) => openPreparing(folder, forge.path, { ...env, ...more });
  const pool = await open();
  return { ...pool, folder, forge, open, onDisk: () => readdirSync(join(pool.root, '_prepared')) };
}

function advanceClock(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

describe('a task with a prepared spare', () => {
  it("skips setup until an input differs in the task's own tree", async () => {
    const { forge, tend, start, handIn } = await setUp();
    const ranAt = async (publicId: string, script = 'true') => {
      const workspace = await start(publicId);
      sh(workspace.path, `cmp lock out/installed; ${script}`);
      await handIn(workspace);
      return workspace.setupAhead?.commit ?? 'in the run';
    };
    await tend();
    forge.commit({ 'a.txt': 'b\n', 'packages/one/deep/manifest': '1' });
    expect(await ranAt('T-1', 'echo 2 > lock')).toBe(forge.first);
    expect(await ranAt('T-1')).toBe('in the run');
    await tend();
    const newer = forge.commit({ 'packages/one/manifest': '1' });
    await tend();
    expect(await ranAt('T-2')).toBe(newer);
    expect(git(forge.path, 'diff', '--name-only', 'main...task/T-1')).toBe('lock');
  });

  it('runs setup on top at any other commit when no inputs are named, and not under another setup', async () => {
    const { forge, tend, start, handIn } = await setUp(runnerFile('mkdir -p out; echo ran >> out/log'));
    await tend();
    forge.commit({ 'a.txt': 'b\n' });
    const first = await start('T-1');
    expect(sh(first.path, 'cat out/log a.txt')).toBe('ran\nran\nb');
    await handIn(first);
    await tend();
    forge.commit(runnerFile('true'));
    expect(sh((await start('T-2')).path, 'ls')).toBe('a.txt\nlock');
  });

  it('runs setup again for other pins', async () => {
    const { folder, forge, tend, start, handIn } = await setUp(
      runnerFile('mkdir -p out; cp vendor/v out', ['lock']),
    );
    const library = createForge(folder, 'library', { v: '1\n' });
    forge.commit(
      { '.gitmodules': '[submodule "vendor"]\npath = vendor\nurl = ../library.git\n' },
      { vendor: library.first },
    );
    const installed = async (publicId: string) => {
      const workspace = await start(publicId);
      const output = sh(workspace.path, 'cat out/v; git status --short; git -C vendor status --short');
      await handIn(workspace);
      return [output, !!workspace.setupAhead];
    };
    await tend();
    expect([await installed('T-1'), await installed('T-2')]).toEqual([
      ['1', true],
      ['1', true],
    ]);
    forge.commit({}, { vendor: library.commit({ v: '2\n' }) });
    expect(await installed('T-3')).toEqual(['2', false]);
    await tend();
    forge.commit({}, { vendor: library.commit({ v: '3\n' }) });
    await tend();
    expect(await installed('T-4')).toEqual(['3', true]);
  });

  it('commits nothing of setup, also when the base has stopped ignoring it and setup is not reached', async () => {
    const { forge, tend, acquire, handIn, setupAhead } = await setUp();
    await tend();
    forge.commit({ '.gitignore': '' });
    const workspace = await acquire('T-1', { setupAhead });
    expect(sh(workspace.path, 'git status --short')).toBe('?? out/');
    expect((await handIn(workspace)).head).toBeNull();
  });

  it('is found under its id, keeps its work there, and is listed and removed like any other', async () => {
    const { root, tend, start, release, app, onDisk } = await setUp();
    await tend();
    const first = await start('T-1');
    sh(first.path, 'echo work > b.txt');
    await release(first, 'kept');
    expect(realpathSync(join(root, 'T-1/service'))).toBe(first.path);
    const second = await start('T-1');
    expect([second.reused, second.setupAhead, sh(second.path, 'git status -sb')]).toEqual([
      true,
      null,
      '## task/T-1\n?? b.txt',
    ]);
    await release(second, 'kept');

    const admin = app.get(PoolAdmin);
    expect((await admin.list()).containers).toMatchObject([{ path: join(root, 'T-1'), state: 'kept' }]);
    expect((await admin.remove('T-1', false)).savedRefs).toHaveLength(1);
    expect([readdirSync(root).includes('T-1'), onDisk()]).toEqual([false, []]);
  });

  it('gets a folder of its own when a person has deleted its spare', async () => {
    const { root, tend, start, release } = await setUp();
    await tend();
    await release(await start('T-1'), 'kept');
    rmSync(join(root, '_prepared'), { recursive: true });
    expect((await start('T-1')).path).toBe(join(root, 'T-1/service'));
  });

  it('keeps its work when a copy of the pool has made its link absolute', async () => {
    const { root, tend, start, release, housekeeping } = await setUp();
    await tend();
    const first = await start('T-1');
    sh(first.path, 'echo work > b.txt');
    await release(first, 'kept');
    rmSync(join(root, 'T-1'));
    symlinkSync(first.folder, join(root, 'T-1'));
    advanceClock(120_000);
    await housekeeping.sweep();
    expect(sh((await start('T-1')).path, 'cat b.txt')).toBe('work');
  });

  it('keeps to the folder in which its agent has a session', async () => {
    const { tend, start, handIn } = await setUp();
    const first = await start('T-1');
    sh(first.path, 'echo work > b.txt');
    await handIn(first);
    await tend();
    expect((await start('T-1', { resumesSession: true })).path).toBe(first.path);
  });
});

describe('prepared spares', () => {
  it('serve the next process, unless they have been touched, or setup would meet other settings', async () => {
    const { tend, close, open, root, onDisk } = await setUp();
    await tend();
    await close();
    const skips = async (publicId: string, env = {}) => {
      const next = await open(env);
      const workspace = await next.start(publicId);
      await next.handIn(workspace);
      await next.close();
      return !!workspace.setupAhead;
    };
    expect([await skips('T-1'), await skips('T-2', { GOPROXY: 'off' })]).toEqual([true, false]);
    rmSync(join(root, '_prepared', onDisk()[0], 'work/service/out/installed'));
    expect(await skips('T-3')).toBe(false);
  });

  it.each([{ CONTROL_PLANE_AGENT_SETUP_AHEAD: 'off' }, { CONTROL_PLANE_AGENT_SERVICES: 'host' }])(
    'do not serve a process with %j',
    async (env) => {
      const { tend, close, open } = await setUp();
      await tend();
      await close();
      expect((await (await open(env)).start('T-1')).setupAhead).toBeNull();
    },
  );

  it('follow the base by a fetch of their own, every half minute', async () => {
    const { forge, tend, look, setups } = await setUp();
    await tend();
    forge.commit({ lock: '2\n' });
    advanceClock(31_000);
    await look();
    forge.commit({ lock: '3\n' });
    await look();
    expect(setups).toHaveLength(2);
  });

  it('are stopped when setup outgrows the budget', async () => {
    const file = runnerFile('mkdir out; head -c 3000000 /dev/urandom > out/large; exec sleep 600');
    const { tend, onDisk, logged } = await setUp(file, { CONTROL_PLANE_AGENT_MAX_DISK: '2MB' });
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const tending = tend(1);
    await vi.waitFor(() => {
      vi.advanceTimersByTime(5000);
      expect(logged.join()).toContain('No spare could be prepared');
    }, 30_000);
    await tending;
    expect(onDisk()).toEqual([]);
  });

  it("hold a catalog repository's neighbours, and follow their pins", async () => {
    const folder = scratch();
    const sdk = createForge(folder, 'sdk', { v: '1\n', '.gitignore': 'out/\n' });
    const service = createForge(
      folder,
      'service',
      runnerFile('mkdir -p ../sdk/out; cp ../sdk/v ../sdk/out', []),
    );
    const platform = createForge(folder, 'platform', {
      '.gitmodules': '[submodule "sdk"]\npath = sdk\nurl = ../sdk.git\n',
    });
    platform.commit({}, { sdk: sdk.first });
    const repositories = [
      repositoryAt(service.path, { key: 'service' }),
      repositoryAt(sdk.path, { key: 'sdk', directory: 'sdk' }),
    ];
    const superproject = { source: { kind: 'forge', url: platform.path }, ref: 'HEAD' };
    const { tend, start, handIn } = await openPreparing(
      folder,
      repositories[0],
      {},
      { repositories, superproject },
    );
    const built = async (publicId: string) => {
      await tend();
      const workspace = await start(publicId);
      const output = sh(workspace.path, 'cat ../sdk/out/v; echo spoilt > ../sdk/out/v');
      await handIn(workspace);
      return workspace.setupAhead && output;
    };
    expect([await built('T-1'), await built('T-2')]).toEqual(['1', '1']);
    await tend();
    platform.commit({}, { sdk: sdk.commit({ v: '2\n' }) });
    advanceClock(31_000);
    expect(await built('T-3')).toBe('2');
  });

  it('back off after a failure, and leave nothing behind', async () => {
    const { tend, setups, onDisk } = await setUp(runnerFile('mkdir out; false'));
    await tend();
    expect([setups.length, onDisk()]).toEqual([1, []]);
    advanceClock(61_000);
    await tend();
    advanceClock(61_000);
    await tend();
    expect(setups).toHaveLength(2);
  });

  it('are not made again once the budget has had no room for one', async () => {
    const file = runnerFile('mkdir out; head -c 3000000 /dev/urandom > out/large');
    const { tend, setups, onDisk, poolStatus } = await setUp(file, { CONTROL_PLANE_AGENT_MAX_DISK: '2MB' });
    await tend();
    expect([setups.length, onDisk(), await poolStatus.hasRoom()]).toEqual([1, [], true]);
  });

  it('are swept away when a dead process held them or their link has been gone for a day, and never from a task', async () => {
    const { root, tend, start, release, housekeeping, onDisk } = await setUp();
    const kept = [];
    for (const publicId of ['T-1', 'T-2']) {
      await tend();
      kept.push(await start(publicId));
      await release(kept.at(-1), 'kept');
    }
    await tend();
    const ready = onDisk().map((name) => join(root, '_prepared', name, 'ready'));
    const link = ready.find((path) => readdirSync(join(path, '..')).includes('ready'));
    renameSync(link, join(link, '../held-gone'));
    rmSync(join(root, 'T-2'));
    advanceClock(120_000);
    await housekeeping.sweep();
    expect([onDisk().length, existsSync(kept[1].path)]).toEqual([2, true]);
    advanceClock(86_400_000);
    await housekeeping.sweep();
    expect([onDisk().length, existsSync(kept[0].path)]).toEqual([1, true]);
  });
});
