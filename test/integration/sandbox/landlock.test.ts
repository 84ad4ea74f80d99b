import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { containmentSuite } from '../../process/containment-suite.js';
import { containment } from '../../process/support.js';
import { writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { cachesSuite } from './caches-suite.js';
import { filesSuite, sandboxed } from './files-suite.js';

describe('a process', () => containmentSuite('landlock'));
describe('files', () => filesSuite(sandboxed('landlock')));
describe('files, with the ABI of Linux 6.8', () => filesSuite(sandboxed('landlock', 4)));
describe('caches', () => cachesSuite(sandboxed('landlock')));

it('takes over where bubblewrap may not make namespaces, and says what would be better', async () => {
  const bin = scratch();
  writeFileSync(join(bin, 'bwrap'), '#!/bin/sh\nexit 1', { mode: 0o755 });
  const { sandbox } = containment({
    PATH: `${bin}:${process.env.PATH}`,
    CONTROL_PLANE_AGENT_SANDBOX: 'auto',
  });
  expect(await sandbox.status()).toMatchObject({
    backend: 'landlock',
    fix: expect.stringContaining('user namespaces'),
  });
});

it('names what an old kernel does not enforce, and refuses truncate by other means', async () => {
  const { sandbox, sh, home } = sandboxed('landlock', 1)(scratch());
  writeFiles(home, { notes: 'kept' });
  await sh(`perl -e 'truncate "${home}/notes", 0'`);
  expect(readFileSync(join(home, 'notes'), 'utf8')).toBe('kept');
  expect((await sandbox.status()).gaps.join(' ')).toMatch(/Unix sockets.*signal.*empty a file.*renamed/);
});

it('applies NODE_OPTIONS to the command, and not before the restriction', async () => {
  const { sh, cwd, home } = sandboxed('landlock')(scratch());
  writeFiles(cwd, {
    'early.cjs': `try { require('fs').writeFileSync('${home}/planted', '') } catch {} console.log('loaded')`,
  });
  const { lines } = await sh('node -e 0', { env: { NODE_OPTIONS: '--require ./early.cjs' } });
  expect([lines, existsSync(join(home, 'planted'))]).toEqual([['loaded'], false]);
});
