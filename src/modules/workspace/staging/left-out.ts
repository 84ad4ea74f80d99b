import { ignoredOfOthers } from '../copy/ignored-output.js';
import { ownStrays, relativeStray } from '../copy/setup-left.js';
import type { Snapshot } from '../copy/snapshot.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import { few } from '../workspace-errors.js';
import type { LeftOut } from '../workspace-types.js';

const MOST_LISTED = 50;

export type SkippedFiles = Pick<Snapshot, 'ignored' | 'dependencies' | 'changedBySetup'>;

/** `withheld` names the side work that the gate keeps in the task folder. */
export function leftOutOf(
  taskFolder: TaskFolder,
  leftOut: SkippedFiles,
  withheld: readonly string[],
): LeftOut {
  const copy = taskFolder.soundCopy();
  const strays = ownStrays(copy, taskFolder.strays()).map((stray) => relativeStray(copy, stray));
  const ofOthers = ignoredOfOthers(copy);
  const ignored = leftOut.ignored.filter((path) => !ofOthers.has(path));
  const dependencies = leftOut.dependencies.filter((path) => !ofOthers.has(path));
  const submodules = taskFolder.pinned
    .filter((each) => each.hasIgnoredChanges)
    .map(({ state }) => state.name);
  const { savedRefs } = taskFolder.record;
  const sentence = (start: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${start}: ${few(names, 20)}.`] : [];
  return {
    leftOut: [...strays, ...ignored, ...dependencies, ...leftOut.changedBySetup].slice(0, MOST_LISTED),
    savedRefs,
    notes: [
      ...sentence('Left out of the commit, as git ignores them', ignored),
      ...sentence(
        'Left out of the commit, as they hold installed packages and were not staged',
        dependencies,
      ),
      ...sentence('Left as they were, since only setup changed them', leftOut.changedBySetup),
      ...sentence(
        'Changes in these submodules are left out, as .gitmodules asks, and kept on the runner',
        submodules,
      ),
      ...sentence('Left out of the commit, as they lie outside the copy, and kept on the runner', strays),
      ...sentence("Work on other branches or in stashes is saved in the runner's mirror", savedRefs),
      ...sentence('Work that the gate does not let out is kept in the task folder', withheld),
    ],
  };
}
