import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { openPool, SEEDS, seeded, sh } from '../pool.js';

/** Names that sort differently as files and as folders. */
const NAMES = ['a', 'a.b', 'a-b', 'a0', 'b', 'é', 'x.log', 'c d'];

const CHANGES = [
  'echo $N >> "$P"',
  'printf "$N\\r\\n" >> "$P"',
  'rm -rf "$P"',
  'rm -rf "$P"; echo $N > "$P"',
  'rm -rf "$P"; mkdir "$P"; echo $N > "$P/a"',
  'rm -rf "$P"; ln -s b "$P"',
  'mv "$P" moved-$N',
  'chmod +x "$P"',
  ': > "$P"',
  'git add -f "$P"',
  'git rm -r --cached "$P"',
  'git add -N "$P"',
  'git add -A; git commit -m own',
];

describe('the evidence commit', () => {
  it.each(SEEDS)('has the tree that git add -A would give, seed %i', async (seed) => {
    const pick = seeded(seed);
    const folder = scratch();
    const files = ['a/a', 'a/a.b/b', 'a.b', 'a-b/a', 'a0', 'b/é/a', 'b/b'];
    const forge = createForge(folder, 'service', {
      '.gitignore': '*.log\n',
      ...Object.fromEntries(files.map((name) => [name, 'kept as CRLF\r\n'])),
    });
    forge.commit({ '.gitattributes': '* text=auto\n' });
    const { acquire, publisher, release, mirror } = await openPool(folder, forge.path);

    for (let round = 0; round < 12; round++) {
      const workspace = await acquire(`T-${round % 4}`);
      const steps = Array.from({ length: 8 }, (_, at) => {
        const path = pick([pick(files), pick(NAMES), `${pick(NAMES)}/${pick(NAMES)}`]);
        return `P='${path}' N=${round}${at}; (mkdir -p "$(dirname "$P")"; ${pick(CHANGES)}) >/dev/null 2>&1 || true`;
      }).join('\n');
      const own = `export GIT_INDEX_FILE=${join(folder, 'index')}; cp -p $(git rev-parse --git-dir)/index $GIT_INDEX_FILE`;
      const expected = sh(workspace.path, `${steps}\n${own}; git add -A; git write-tree`);
      const { head } = await publisher.commit(workspace, { title: 'Work' });
      expect(git(mirror, 'rev-parse', `${head ?? workspace.forkPoint}^{tree}`), steps).toBe(expected);
      if (head)
        expect(
          sh(workspace.path, 'git status --porcelain; git fsck --no-dangling --no-progress'),
          steps,
        ).toBe('');
      await release(workspace, pick(['succeeded', 'kept'] as const));
    }
    expect(git(mirror, 'fsck', '--strict', '--no-dangling')).toBe('');
  });

  it('leaves alone a file that was committed against the attributes, until it is edited or staged', async () => {
    const folder = scratch();
    const forge = createForge(folder, 'service', { 'a.bat': 'a\r\n', 'b.bat': 'b\r\n', 'c.bat': 'c\r\n' });
    sh(forge.checkout, `echo '*.bat text eol=crlf' > .gitattributes; git add .gitattributes`);
    git(forge.checkout, 'commit', '-qm', 'Text');
    git(forge.checkout, 'push', '-q', forge.path, 'HEAD:main');
    const { attempt } = await openPool(folder, forge.path);
    await attempt('T-1', 'touch *.bat; echo more >> b.bat; git add --renormalize c.bat');
    expect(git(forge.path, 'diff', '--name-only', 'main', 'task/T-1')).toBe('b.bat\nc.bat');
  });

  it('works in a SHA-256 repository', async () => {
    const folder = scratch();
    sh(folder, 'git init -q -b main --object-format=sha256 service; cd service; mkdir src; echo 1 > src/a');
    const forge = join(folder, 'service');
    git(forge, 'add', '-A');
    git(forge, 'commit', '-qm', 'First');
    const { attempt, poolStatus } = await openPool(folder, forge);
    for (const id of ['T-1', 'T-2']) await attempt(id, `echo ${id} >> src/a`);
    expect(git(forge, 'show', 'task/T-2:src/a')).toBe('1\nT-2');
    expect(poolStatus.metrics().spareHits).toBe(1);
  });
});
