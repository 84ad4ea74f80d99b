import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findProgram } from '../../../src/modules/process/find-program.js';
import { containmentSuite } from '../../process/containment-suite.js';
import { containment } from '../../process/support.js';
import { writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { cachesSuite } from './caches-suite.js';
import { filesSuite, sandboxed } from './files-suite.js';

const sandbox = sandboxed('bubblewrap');

/** As bubblewrap before 0.11. */
function withoutOverlays(folder: string, env = {}) {
  const older = `#!/bin/sh\ncase "$*" in *--overlay-src*) exit 1; esac\nexec ${findProgram('bwrap', process.env.PATH)} "$@"`;
  mkdirSync(join(folder, 'old'), { recursive: true });
  writeFileSync(join(folder, 'old/bwrap'), older, { mode: 0o755 });
  return sandbox(folder, { PATH: `${folder}/old:${process.env.PATH}`, ...env });
}

describe('a process', () => containmentSuite('bubblewrap'));
describe('files', () => filesSuite(sandbox));
describe('caches', () => cachesSuite(sandbox));
describe('caches, with no overlays', () => cachesSuite(withoutOverlays));

it('is the default, with a PID namespace of its own', async () => {
  const { sh, processes } = containment({ CONTROL_PLANE_AGENT_SANDBOX: undefined });
  expect((await sh(`test -e /proc/${process.pid}/environ || echo unseen`)).lines).toEqual(['unseen']);
  expect(processes.readiness()).toEqual({ ready: true, details: { sandbox: true, backend: 'bubblewrap' } });
});

it('does not let the copy be swapped for a link to what is hidden', async () => {
  const folder = scratch();
  const taskFolder = join(folder, 'data/worktrees/T-1');
  const cwd = join(taskFolder, 'service');
  mkdirSync(cwd, { recursive: true });
  const { exitCode } = await sandbox(folder).sh('cd .. && touch plan.md && mv service old', {
    cwd,
    writable: [taskFolder],
  });
  expect([exitCode, existsSync(join(taskFolder, 'plan.md')), existsSync(cwd)]).toEqual([1, true, true]);
});

it("keeps a task's own home, whatever was left in the way of its mounts", async () => {
  const { sh, home } = sandbox(scratch());
  writeFiles(home, { '.config/pip/pip.conf': 'index\n' });
  await sh('echo kept > ~/note; mv ~/.config ~/moved; ln -s /usr ~/.config');
  expect((await sh('cat ~/note ~/.config/pip/pip.conf')).lines).toEqual(['kept', 'index']);
});

it.each([true, false])('lets setup rewrite shims for its task alone (overlays: %s)', async (overlays) => {
  const folder = scratch();
  writeFiles(folder, { 'home/.pyenv/shims/pip': '', 'home/.pyenv/versions/3/a': '' });
  const { sh, home } = (overlays ? sandbox : withoutOverlays)(folder);
  expect((await sh('echo new > ~/.pyenv/shims/tool', { keepInstalls: true })).exitCode).toBe(0);
  expect((await sh('cat ~/.pyenv/shims/tool')).lines).toEqual(['new']);
  expect((await sh('cat ~/.pyenv/shims/tool', { owner: 'T-2' })).lines).toEqual([]);
  expect(existsSync(join(home, '.pyenv/shims/tool'))).toBe(false);
});

it("lets a task use and add to the user's caches, whose code it cannot change", async () => {
  const { sh, home } = sandbox(scratch());
  const cached = ['.npm/_npx/a/cli.js', '.cargo/registry/src/a/build.rs', '.m2/repository/a/plugin.jar'];
  writeFiles(home, Object.fromEntries(cached.map((name) => [name, 'mine\n'])));
  const each = (command: string) => `set -e; cd; for p in ${cached.join(' ')}; do ${command}; done`;
  await sh(`${each('echo planted >> $p')}`);
  expect((await sh(each('cat $p'))).lines).toEqual(cached.flatMap(() => ['mine', 'planted']));
  expect((await sh(each('cat $p'), { owner: 'T-2' })).lines).toEqual(cached.map(() => 'mine'));
  expect(cached.map((name) => readFileSync(join(home, name), 'utf8'))).toEqual(cached.map(() => 'mine\n'));
});

it("hides a CLI's login that a variable has moved into a toolchain", async () => {
  const folder = scratch();
  writeFiles(folder, { 'kit/bin/tool': '', 'kit/lib/a': 'library\n', 'kit/codex/auth.json': 'login\n' });
  const { sh } = sandbox(folder, {
    PATH: `${folder}/kit/bin:${process.env.PATH}`,
    CODEX_HOME: `${folder}/kit/codex`,
  });
  expect((await sh(`cat ${folder}/kit/lib/a ${folder}/kit/codex/auth.json`)).lines).toEqual(['library']);
});
