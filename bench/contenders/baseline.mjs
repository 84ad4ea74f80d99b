import { git, run } from '../lib/shell.mjs';

/**
 * A runner made of plain git commands. `trees` is its way with working trees: `open(mirror, branch, commit)`
 * answers one with a `path` and a `close()`, and a null branch means a neighbour.
 */
export async function baseline(name, arena, replay, trees) {
  const { controlPlane } = replay;
  const mirrors = await arena.mirrors(name.replace(/\W+/g, '-'));

  const fetchBase = async (mirror) => {
    await git(mirror, 'fetch', '-q', 'origin', 'main:refs/remotes/origin/main');
    return 'refs/remotes/origin/main';
  };

  const openNeighbours = async () => {
    if (!mirrors.superproject) return [];
    const pins = await git(mirrors.superproject, 'ls-tree', await fetchBase(mirrors.superproject));
    const pinOf = (name) => new RegExp(`commit (\\S+)\\t${name}$`, 'm').exec(pins)[1];
    return Promise.all(mirrors.neighbours.map(({ name, path }) => trees.open(path, null, pinOf(name))));
  };

  const edit = async (cwd, { publicId, title }) => {
    await run('/bin/sh', ['-c', arena.agent], {
      cwd,
      input: title,
      env: { CONTROL_PLANE_TASK_PUBLIC_ID: publicId },
    });
    await git(cwd, 'add', '-A');
    await git(cwd, 'commit', '-q', '--no-verify', '-m', `${publicId}: ${title}`);
    await git(cwd, 'push', '-q', 'origin', `refs/heads/task/${publicId}:refs/heads/task/${publicId}`);
  };

  const all = async (...steps) => {
    if (!replay.inARow) return Promise.all(steps.map((step) => step()));
    const results = [];
    for (const step of steps) results.push(await step());
    return results;
  };

  const perform = async (task) => {
    const calls = replay.forTask(task);
    await calls('claim');
    const open = async () => trees.open(mirrors.main, `task/${task.publicId}`, await fetchBase(mirrors.main));
    const [copy, neighbours] = await all(open, openNeighbours, () => calls('prepare'));
    await all(
      () => edit(copy.path, task),
      () => calls('work'),
    );
    await calls('report');
    await Promise.all([copy, ...neighbours].map((tree) => tree.close()));
  };

  return {
    name,
    controlPlane,
    async work(ids) {
      const tasks = [];
      for (const id of ids) tasks.push(await controlPlane.addTask(id));
      for (const task of tasks) await perform(task);
      return { tasks, endedAt: Date.now() };
    },
    stop: () => {},
  };
}
