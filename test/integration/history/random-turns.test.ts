import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mergeSkill } from '../../publish/merge/support.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { openPool, seeded, SEEDS, sh } from '../../workspace/pool.js';

const TURNS = 24;

/** Each change adds a file of its own, so a file's name says whose work it is and whether it was removed. */
test.each(SEEDS)('a person and an agent take random turns on one forge (seed %i)', async (seed) => {
  const pick = seeded(seed);
  const folder = scratch();
  const forge = createForge(folder);
  const runner = await openPool(folder, forge.path);
  const env = { CONTROL_PLANE_MERGE_METHOD: ['merge', 'squash', 'rebase'][seed % 3] };
  const merge = await mergeSkill(folder, { kind: 'forge', url: forge.path }, { env });

  const story: string[] = [];
  const told = () => story.join('\n');
  const [written, removed, mains] = [new Set<string>(), new Set<string>(), [forge.first]];
  /** Files of main that the person put on the branch before the runner saw them on main. They count as pushed there. */
  const unseen = new Set<string>();
  let [tasks, changes, seenMain] = [1, 0, forge.first];
  let work: string[] = [];
  let handedIn: string | null = null;

  const branch = () => `task/T-${tasks}`;
  const lines = (text: string) => text.split('\n').filter(Boolean);
  const tipOf = (name: string) => forge.git('for-each-ref', '--format=%(objectname)', `refs/heads/${name}`);
  const filesOf = (commit: string) => (commit ? lines(forge.git('ls-tree', '--name-only', commit)) : []);
  const addedBy = (...range: string[]) => lines(forge.git('log', '--format=', '--name-only', '-c', ...range));
  const own = () =>
    tipOf(branch())
      ? lines(forge.git('rev-list', '--reverse', '--no-merges', branch(), '--not', ...mains))
      : [];
  const inCheckout = (...args: string[]) => git(forge.checkout, ...args);

  /** The person moves a branch, and whatever it loses has been removed. */
  function rewrite(name: string, start: string, edit: () => unknown = () => {}) {
    const before = filesOf(tipOf(name));
    inCheckout('fetch', '-q', '--prune', 'origin');
    if (start) inCheckout('checkout', '-q', '-B', name, start);
    edit();
    inCheckout('push', '-q', '--force', 'origin', `${start && 'HEAD'}:refs/heads/${name}`);
    const left = [...filesOf(tipOf(name)), ...filesOf('main')];
    for (const file of before) if (!left.includes(file) && !unseen.has(file)) removed.add(file);
    mains.push(tipOf('main'));
  }
  const addFile = () => forge.commit({ [`person-${++changes}`]: `${changes}\n` });
  const cherryPick = (commits: string[]) =>
    commits.length > 0 && inCheckout('cherry-pick', '--keep-redundant-commits', ...commits);

  const person = {
    commit: () => rewrite('main', tipOf('main'), addFile),
    amendBranch: () => tipOf(branch()) && rewrite(branch(), tipOf(branch()), addFile),
    rewind: () => own().length > 0 && rewrite(branch(), `${tipOf(branch())}~`),
    delete: () => tipOf(branch()) && rewrite(branch(), ''),
    rebase() {
      if (!tipOf(branch())) return;
      for (const file of addedBy('main', `^${seenMain}`)) unseen.add(file);
      const commits = own();
      rewrite(branch(), tipOf('main'), () => cherryPick(commits));
    },
    squashMerge() {
      const commits = own();
      if (commits.length === 0) return;
      const squash = () => (inCheckout('cherry-pick', '-n', ...commits), forge.commit({}));
      rewrite('main', tipOf('main'), squash);
      rewrite(branch(), '');
    },
    forcePush() {
      const line = lines(
        forge.git('rev-list', '--first-parent', '--no-merges', '-3', 'main', `^${forge.first}`),
      );
      if (line.length === 0) return;
      const dropped = pick(line);
      const later = lines(forge.git('rev-list', '--reverse', '--no-merges', 'main', `^${dropped}`));
      rewrite('main', `${dropped}~`, () => cherryPick(later));
    },
  };
  function personsTurn() {
    const name = pick([...Object.keys(person), 'commit', 'forcePush']) as keyof typeof person;
    story.push(`person: ${name}`);
    person[name]();
  }

  /** What the daemon has added to a branch brings back nothing, in its history or in its files. */
  function expectNothingReturned(name: string, before: string, main: string) {
    const had = [...filesOf(before), ...filesOf(main)];
    const added = [...addedBy(name, `^${before || main}`, `^${main}`), ...filesOf(name)];
    expect(
      added.filter((file) => removed.has(file) && !had.includes(file)),
      told(),
    ).toEqual([]);
  }

  async function agentsTurn() {
    const workspace = await runner.acquire(`T-${tasks}`);
    seenMain = tipOf('main');
    const file = `agent-${++changes}`;
    const catchUp = /git merge forge\/[\w/-]+/.exec(workspace.notes.join())?.[0];
    const script = [
      ...(catchUp ? ['git add -A; git commit -q --allow-empty -m Save', `${catchUp} --no-edit`] : []),
      `echo ${changes} > ${file}`,
      pick([
        'true',
        `git add -A; git commit -qm ${file}`,
        `git add -A; git commit -qm ${file}; git merge --no-edit main`,
      ]),
    ].join('; ');
    const ending = pick(['hands in', 'hands in', 'hands in', 'fails', 'finds the forge down']);
    story.push(`agent on ${branch()}: ${script}; ${ending}`);
    sh(workspace.path, script);
    written.add(file);
    work.push(file);
    if (pick([true, false])) personsTurn();
    handedIn = null;
    if (ending === 'fails') return runner.release(workspace, 'kept');

    const [before, main] = [tipOf(branch()), tipOf('main')];
    const isDown = ending === 'finds the forge down';
    if (isDown) renameSync(forge.path, `${forge.path}.away`);
    const evidence = await runner.publisher.commit(workspace, { title: 'Work' });
    const { status } = await runner.publisher.push(workspace, evidence, { confirm: async () => {} });
    if (isDown) renameSync(`${forge.path}.away`, forge.path);
    story.push(`  ${status}`);
    await runner.release(workspace, status === 'published' ? 'succeeded' : 'kept');
    expect(isDown ? ['unreachable'] : ['published', 'diverged'], told()).toContain(status);
    if (status !== 'published') return;
    handedIn = evidence.head;
    expectNothingReturned(branch(), before, main);
    const kept = [...filesOf(branch()), ...filesOf(main)];
    expect(
      work.filter((each) => !removed.has(each) && !unseen.has(each) && !kept.includes(each)),
      told(),
    ).toEqual([]);
  }

  async function approve() {
    if (!handedIn) return agentsTurn();
    const [main, commit] = [tipOf('main'), handedIn];
    const output = await merge({ branch: branch(), commit });
    story.push(`approve: ${JSON.stringify(output)}`);
    expectNothingReturned('main', main, main);
    mains.push(tipOf('main'));
    handedIn = null;
    if (!output.merged)
      return expect([output.reason, tipOf(branch()) === commit], told()).toEqual(['branch_moved', false]);
    const merged = [...filesOf('main'), ...removed, ...unseen];
    expect(
      [...work, ...filesOf(main)].filter((file) => !merged.includes(file)),
      told(),
    ).toEqual([]);
    [tasks, work] = [tasks + 1, []];
  }

  for (let turn = 0; turn < TURNS; turn++)
    await pick([personsTurn, personsTurn, agentsTurn, agentsTurn, approve])();

  const onRefs = lines(git(runner.mirror, 'log', '--all', '--format=', '--name-only', '-m'));
  const isKept = (file: string) =>
    onRefs.includes(file) || existsSync(join(runner.root, `T-${tasks}`, 'service', file));
  expect(
    [...written].filter((file) => !isKept(file)),
    told(),
  ).toEqual([]);
  expect(git(runner.mirror, 'fsck', '--no-dangling')).toBe('');
});
