import { existsSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Executor } from '../../src/modules/adapter/executor.js';
import { RuntimeFiles, safeName } from '../../src/modules/adapter/runtime-files.js';
import { RunnerPaths } from '../../src/modules/config/folders.js';
import { testCore } from '../support/core.js';
import { writeFiles } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

/** Makes each file, with its folder, so many days old. Answers which of them a sweep leaves. */
async function leftBySweep(ages: Record<string, number>, bytes = 1) {
  const folder = scratch();
  const core = testCore(folder);
  const root = join(folder, 'data/runtime');
  writeFiles(root, Object.fromEntries(Object.keys(ages).map((name) => [name, ''])));
  for (const [name, days] of Object.entries(ages)) {
    const time = Date.now() / 1000 - days * 86_400;
    truncateSync(join(root, name), bytes);
    for (const path of [name, join(name, '..')]) utimesSync(join(root, path), time, time);
  }
  const executor = new Executor({ name: 'mine', run() {} }, null, core);
  await new RuntimeFiles(core.settings, core.log, new RunnerPaths(core.settings, null), executor).sweep();
  return Object.keys(ages).filter((name) => existsSync(join(root, name)));
}

test('logs, inputs and scratch folders go after the retention time, and nothing else does', async () => {
  const young = { 'sessions/new.jsonl': 13, 'T-2/inputs/a': 1, '.turns/new/a': 0 };
  const old = { 'sessions/old.jsonl': 15, 'T-1/inputs/a': 15, '.turns/old/a': 15 };
  const others = { 'sessions/notes.txt': 99, 'home/.claude.json': 99 };
  expect(await leftBySweep({ ...young, ...old, ...others })).toEqual(Object.keys({ ...young, ...others }));
});

test('the oldest logs go when all of them pass 1 GiB', async () => {
  const logs = { 'sessions/a.jsonl': 3, 'sessions/b.jsonl': 2, 'sessions/c.jsonl': 1 };
  expect(await leftBySweep(logs, 400 * 1024 ** 2)).toEqual(['sessions/b.jsonl', 'sessions/c.jsonl']);
});

test('any name becomes one visible segment that a file system takes', () => {
  const names = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 300, size: 'max' }),
    fc.constantFrom('..', '../a', '．．', ''),
  );
  fc.assert(
    fc.property(names, (name) => {
      expect(safeName(name)).toMatch(/^[^./][^/]*$/);
      expect(Buffer.byteLength(safeName(name))).toBeLessThanOrEqual(200);
    }),
    { seed: 3 },
  );
});
