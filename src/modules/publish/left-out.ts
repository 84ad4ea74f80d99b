import { posix } from 'node:path';
import type { TaskFolder } from '../workspace/task-folder/task-folder.js';
import { few } from '../workspace/workspace-errors.js';
import type { Evidence } from './evidence.js';
import type { Committed } from './evidence-commit.js';

const MOST_LISTED = 50;

/** What the agent wrote that the commit does not hold, and where it is. */
export function leftOutOf(
  taskFolder: TaskFolder,
  { ignored, squashed }: Committed,
  withheld: readonly string[],
): Pick<Evidence, 'leftOut' | 'savedRefs' | 'notes'> {
  const { path, kept } = taskFolder.soundCopy().state;
  const strays = taskFolder
    .strays()
    .map((stray) => posix.relative(path, stray) + (stray.endsWith('/') ? '/' : ''));
  const own = ignored.filter((each) => !kept.includes(each.replace(/\/$/, '')));
  const { savedRefs } = taskFolder.record;
  const sentence = (start: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${start}: ${few(names, 20)}.`] : [];
  return {
    leftOut: [...strays, ...own].slice(0, MOST_LISTED),
    savedRefs,
    notes: [
      ...sentence('Left out of the commit, as git ignores them', own),
      ...sentence('Left out of the commit, as they lie outside the copy, and kept on the runner', strays),
      ...sentence("Work on other branches or in stashes is saved in the runner's mirror", savedRefs),
      ...sentence('Work that the gate does not let out is kept in the container', withheld),
      ...(squashed
        ? [
            'The commits were squashed into one, because an earlier one held something that may not be pushed.',
          ]
        : []),
    ],
  };
}
