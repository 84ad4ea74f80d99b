import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { SEEDS, seeded, sh } from '../pool.js';
import { BEHAVIOURS, FILES, FOLDERS, LIST_ATTRIBUTES, MARK_FOLDERS, PATHS, view } from '../recycling.js';
import { openPreparing, runnerFile } from './support.js';

/** Like an installer, it links from a cache, and repairs nothing in a folder that is there. */
const install = (cache: string) => `
  if ! cmp -s lock node_modules/lock; then
    rm -rf node_modules; mkdir -p node_modules/p/deep node_modules/.bin node_modules/empty
    ln ${cache}/index.js node_modules/p/index.js; echo dddd > node_modules/p/deep/data
    ln node_modules/p/deep/data node_modules/p/twin; ln -s ../p/index.js node_modules/.bin/p; cp lock node_modules/lock
  fi
  test -d out || { mkdir out; echo oooo > out/built; }
  test -d ../tools || { mkdir ../tools; echo tttt > ../tools/tool; }
  echo generated > src/generated.txt; echo rewritten > lib/b.txt; rm -f obsolete.txt
  git config core.hooksPath .hooks`;

const OUTPUTS = [
  'node_modules/p/index.js',
  'node_modules/p/deep/data',
  'node_modules/.bin/p',
  'node_modules/p/new',
  'out/built',
  'src/generated.txt',
  'obsolete.txt',
];
const IN_OUTPUTS = ['node_modules', 'node_modules/p/deep', 'node_modules/empty', 'out'];

describe('a prepared spare', () => {
  it.each(SEEDS)(
    'equals a fresh checkout with its setup after random agents and base moves, seed %i',
    async (seed) => {
      const pick = seeded(seed);
      const [folder, outside] = [scratch(), scratch()];
      sh(outside, 'echo pppp > index.js');
      const files = {
        ...FILES,
        lock: '0\n',
        'obsolete.txt': 'old\n',
        ...runnerFile(install(outside), ['lock']),
      };
      const forge = createForge(folder, 'service', files);
      const prepared = await openPreparing(folder, forge.path);
      const fresh = await openPreparing(scratch(), forge.path, { CONTROL_PLANE_AGENT_SPARES: 'off' });
      const moves = [
        (round: number) => forge.commit({ [pick(['a.txt', 'src/b.txt', `more/${round}/x`])]: `${round}\n` }),
        (round: number) => forge.commit({ [pick(['lock', 'lib/b.txt'])]: `${round}\n` }),
        () => undefined,
        () => undefined,
      ];
      const beside = (path: string) => `${view(path)}\n${sh(path, 'ls -A ..; cat ../tools/*')}`;

      let [script, skipped] = ['', 0];
      for (let round = 0; round < 8; round++) {
        await prepared.tend(2);
        pick(moves)(round);
        const [used, made] = await Promise.all([prepared.start(`T-${round}`), fresh.start(`T-${round}`)]);
        expect(used.spare, script).not.toBeNull();
        expect(beside(used.path), script).toBe(beside(made.path));
        if (used.setupAhead) skipped++;
        await fresh.release(made, 'succeeded');

        const step = () =>
          `F=${pick(pick([PATHS, OUTPUTS]))} D=${pick(pick([FOLDERS, IN_OUTPUTS]))}; (${pick(BEHAVIOURS)}) || true`;
        script = Array.from({ length: 4 }, step).join('\n');
        sh(used.path, `OUT=${outside}\n${script}`);
        pick(moves)(round + 100);
        const committed = await prepared.publisher.commit(used, { title: 'Work' }).then(
          () => true,
          (error) => (error.constructor.name === 'Hold' ? false : Promise.reject(error)),
        );
        await prepared.release(used, committed ? 'succeeded' : 'kept');
      }
      expect(skipped).toBeGreaterThan(2);
      expect(sh(outside, 'cat index.js; stat -c %h index.js')).toBe('pppp\n1');
      expect(prepared.logged.filter((line) => /was discarded|could be prepared/.test(line))).toEqual([]);
    },
  );

  async function setUp(setup?: string, env = {}) {
    const folder = scratch();
    sh(folder, 'echo pppp > index.js');
    const forge = createForge(folder, 'service', {
      ...FILES,
      lock: '0\n',
      ...runnerFile(setup ?? install(folder)),
    });
    const pool = await openPreparing(folder, forge.path, env);
    const task = async (publicId: string, script: string) => {
      await pool.tend();
      const workspace = await pool.start(publicId);
      const output = sh(workspace.path, script);
      await pool.handIn(workspace);
      return output;
    };
    return { ...pool, folder, forge, task };
  }

  it("has the extended attributes that setup gave its folders, and none of an agent's", async () => {
    const { task, setups } = await setUp(
      `mkdir out; python3 -c "import os; os.setxattr('out', 'user.note', b'built')"`,
    );
    const marked = await task('T-1', `cd ..; ${MARK_FOLDERS}; ${LIST_ATTRIBUTES}`);
    expect(marked).toContain('./service/out system.posix_acl_default');
    expect(await task('T-2', `cd ..; ${LIST_ATTRIBUTES}`)).toBe("./service/out user.note b'built'");
    expect(setups).toEqual(['ahead']);
  });

  it('keeps what is untouched, deletes what is new, and makes a changed output again as a whole', async () => {
    const { task, setups } = await setUp();
    const stamps = 'stat -c %i:%z out/built node_modules/lock';
    const first = await task(
      'T-1',
      `${stamps}; mkdir node_modules/.cache; echo 1 > out/new; echo 1 > new.txt`,
    );
    const spoil =
      'cp -p node_modules/p/index.js old.log; echo zzzz > node_modules/p/index.js; touch -r old.log node_modules/p/index.js';
    expect(
      await task('T-2', `${stamps}; ls -d node_modules/.cache out/new new.txt 2>&- || true; ${spoil}`),
    ).toBe(first);
    expect(setups).toEqual(['ahead']);

    const [built, lock, index] = (await task('T-3', `${stamps}; cat node_modules/p/index.js`)).split('\n');
    expect([built === first.split('\n')[0], lock === first.split('\n')[1], index]).toEqual([
      true,
      false,
      'pppp',
    ]);
    expect(setups).toEqual(['ahead', 'ahead']);
  });

  it('starts anew when setup goes by a stamp, and does not make a lost output again', async () => {
    const { task, setups } = await setUp(
      'test -e stamp.log || { mkdir out; echo good > out/x; touch stamp.log; }',
    );
    await task('T-1', 'echo bad > out/x');
    expect(await task('T-2', 'cat out/x')).toBe('good');
    expect(setups).not.toContain('run');
  });

  it('passes on nothing that lies in a folder which an agent has closed', async () => {
    const { task } = await setUp(
      'mkdir -p out/fixed; test -e out/fixed/x || echo good > out/fixed/x; chmod 555 out/fixed',
    );
    await task('T-1', 'chmod 755 out/fixed; echo 1 > out/fixed/new; chmod 555 out/fixed');
    await task('T-2', 'mkdir out/shut; echo 1 > out/shut/new; chmod 0 out/shut');
    expect(await task('T-3', 'find out; cat out/fixed/x; chmod -R u+w out')).toBe(
      'out\nout/fixed\nout/fixed/x\ngood',
    );
  });

  it('shares the folders of KEEP_PATHS, and nothing else', async () => {
    const { task } = await setUp(undefined, { CONTROL_PLANE_AGENT_KEEP_PATHS: '.cache,unignored' });
    await task('T-1', 'for d in node_modules/.cache node_modules/other; do mkdir $d; echo 1 > $d/x; done');
    await task('T-2', 'mkdir unignored; echo 1 > unignored/x');
    expect(await task('T-3', 'find . -name x')).toBe('./node_modules/.cache/x');
  });

  it("shares no inode with a cache after a task's own setup either", async () => {
    const { start, folder } = await setUp();
    const { path } = await start('T-1');
    const links = [
      join(folder, 'index.js'),
      join(path, 'node_modules/p/index.js'),
      join(path, 'node_modules/p/twin'),
    ];
    expect(links.map((file) => statSync(file).nlink)).toEqual([1, 1, 2]);
  });
});
