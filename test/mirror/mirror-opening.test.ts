import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { FileLock } from '../../src/modules/process/linux/file-lock.js';
import { serveForge } from '../pitfalls/support/http-forge.js';
import { createForge, git } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { openPool } from '../workspace/pool.js';

async function behindHttp() {
  const folder = scratch();
  const forge = createForge(folder);
  const http = await serveForge(join(folder, 'forge'));
  onTestFinished(http.close);
  return { folder, forge, http };
}

it('gives up a clone that stalls, and leaves no process holding the connection', async () => {
  const connections = { made: 0, open: 0 };
  const silent = createServer((socket) => {
    connections.made++;
    connections.open++;
    socket.on('error', () => {}).on('close', () => connections.open--);
    socket.resume();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const url = `http://127.0.0.1:${(silent.address() as AddressInfo).port}/service.git`;
  const { acquire, mirror } = await openPool(scratch(), url, { CONTROL_PLANE_AGENT_FETCH_SECONDS: '2' });

  await expect(acquire('T-1')).rejects.toMatchObject({
    code: 'forge_unreachable',
    message: expect.stringContaining('The forge sent nothing for 2 s.'),
  });
  await expect.poll(() => connections.made > 0 && connections.open).toBe(0);
  expect(existsSync(mirror)).toBe(false);
});

it.each([
  ['down', 'forge_unreachable'],
  ['locked', 'forge_access_refused'],
] as const)('a clone from a forge that is %s fails as %s', async (state, code) => {
  const { folder, http } = await behindHttp();
  http.state = state;
  const { acquire } = await openPool(folder, http.url('service'));
  await expect(acquire('T-1')).rejects.toMatchObject({
    code,
    message: expect.stringContaining('service cannot be cloned'),
  });
});

it('fails as mirror_busy when the wait for the clone of another process runs out', async () => {
  const { folder, http } = await behindHttp();
  const holder = await FileLock.take(join(folder, 'data/worktrees/.mirrors/service.lock'));
  onTestFinished(() => holder!.release());
  // The lock is real. Only the hour of waiting is left out.
  const { take } = FileLock;
  const hurried = vi.spyOn(FileLock, 'take').mockImplementation((path) => take(path));
  onTestFinished(() => hurried.mockRestore());
  const { acquire } = await openPool(folder, http.url('service'));
  await expect(acquire('T-1')).rejects.toMatchObject({ code: 'mirror_busy' });
});

it('does not call a base missing while the forge cannot be asked for it', async () => {
  const { folder, forge, http } = await behindHttp();
  const { acquire, attempt } = await openPool(folder, http.url('service'));
  await attempt('T-1', 'true');
  forge.git('branch', 'release', 'main');
  http.state = 'down';
  await expect(acquire('T-2', { baseBranch: 'release' })).rejects.toMatchObject({
    code: 'forge_unreachable',
    message: expect.stringContaining('release has never been fetched'),
  });
});

it('fails as repository_empty where there is no commit yet', async () => {
  const folder = scratch();
  git(folder, 'init', '-q', '--bare', 'service.git');
  const { acquire } = await openPool(folder, join(folder, 'service.git'));
  await expect(acquire('T-1')).rejects.toMatchObject({ code: 'repository_empty' });
});
