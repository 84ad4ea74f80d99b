import { type DiffEntry, GITLINK, parseRawDiff, RAW_DIFF } from '../../git/raw-diff.js';
import { fromRaw, splitRaw } from '../../git/raw-paths.js';
import { Mirror } from '../../mirror/mirror.js';
import { readGitlinks } from '../../neighbour/gitlinks.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import type { Copy } from '../copy/copy.js';
import { nestedRepository } from '../copy/faults.js';
import type { StagingRepository } from './staging-repository.js';
import { few, Hold } from '../workspace-errors.js';
import type { Diffstat } from '../workspace-types.js';

/** How the work differs from its base. Throws a `Hold` for a pointer that may not go out, or for conflict markers. */
export async function reviewTree(
  staging: StagingRepository,
  taskFolder: TaskFolder,
  copy: Copy,
  upstream: string,
  tree: string,
): Promise<Diffstat> {
  const output = await staging.bytes(['diff-tree', ...RAW_DIFF, '--shortstat', upstream, tree]);
  const end = output.lastIndexOf(0) + 1;
  const changes = parseRawDiff(output.subarray(0, end));
  for (const change of changes) if (change.mode === GITLINK) await checkPointer(taskFolder, copy, change);
  if (copy.repository.metConflict()) await checkMarkers(staging, upstream, tree);
  const has = (status: string): boolean => changes.some((change) => change.status === status);
  // The listing above takes a moved file for two. People expect the counts of `git diff`.
  const renamed = [
    'diff-tree',
    '-r',
    '--ignore-submodules=none',
    '--find-renames',
    '--shortstat',
    upstream,
    tree,
  ];
  return diffstatIn(has('A') && has('D') ? await staging.bytes(renamed) : output.subarray(end));
}

function diffstatIn(shortstat: Buffer): Diffstat {
  const count = (word: string): number =>
    Number(new RegExp(`(\\d+) ${word}`).exec(shortstat.toString())?.[1] ?? 0);
  return { files: count('file'), insertions: count('insertion'), deletions: count('deletion') };
}

/** A pointer may go out if a person set it, or if it is a submodule's and a branch of that submodule's forge has the commit. */
async function checkPointer(
  taskFolder: TaskFolder,
  copy: Copy,
  { path: raw, id, oldMode }: DiffEntry,
): Promise<void> {
  const path = fromRaw(raw);
  const { base, forkPoint, forgeTip } = taskFolder.record;
  const at = async (commit: string | null): Promise<string | undefined> =>
    commit ? (await readGitlinks(taskFolder.store, commit, [path])).get(path) : undefined;
  const isOld = id === (await at(forkPoint));
  if (id === (await at(base)) || (!isOld && id === (await at(forgeTip)))) return;
  if (oldMode !== GITLINK) throw nestedRepository([path]);

  const pinned = taskFolder.pinned.find(({ state }) => state.path === `${copy.state.path}/${path}`);
  const restore = `Run "git restore --staged --source=${base.slice(0, 12)} ${few([path])}".`;
  if (isOld)
    throw new Hold(
      'neighbour_pointer_regressed',
      `The pointer of ${few([path])} has gone back to an older commit than the base has. ${restore}`,
    );
  if (pinned?.state.kind === 'neighbour')
    throw new Hold(
      'neighbour_modified',
      `The pointer of the neighbour ${few([path])} has been moved. ${restore}`,
    );
  if (pinned?.store instanceof Mirror && (await pinned.store.isOnForge(id))) return;
  throw new Hold(
    'submodule_modified',
    `The submodule ${few([path])} points at a commit that its forge does not have. ${restore}`,
  );
}

/** `git add` marks a conflict as resolved, whatever the file holds. */
async function checkMarkers(staging: StagingRepository, upstream: string, tree: string): Promise<void> {
  const marker = '^(<{7}|>{7}) ';
  const touched = splitRaw(
    await staging.bytes(['diff-tree', '-r', '-z', '--name-only', `-G${marker}`, upstream, tree]),
  ).map(fromRaw);
  if (touched.length === 0) return;
  const paths = touched.slice(0, 500).map((path) => `:(literal)${path}`);
  const { stdout } = await staging.git.attempt(
    ['grep', '-lzE', marker, tree, '--', ...paths],
    staging.options(),
  );
  const files = splitRaw(stdout).map((found) => fromRaw(found.slice(tree.length + 1)));
  if (files.length > 0)
    throw new Hold(
      'unfinished_merge',
      `Conflict markers are left in ${few(files)}. Resolve the conflict and remove them.`,
    );
}
