import { basename, join } from 'node:path';
import type { PoolLayout, StoredMirror, TaskPlaces } from '../pool-layout.js';
import { readStored, writeStored } from '../stored-json.js';
import type { RawPath } from '../../git/raw-paths.js';
import { TaskFolder } from '../task-folder/task-folder.js';
import { newRecord } from '../task-folder/task-record.js';
import type { SetupRun } from '../workspace-types.js';

/** The task folder, and the private folders of the sandbox. */
export const PARTS = ['work', 'home', 'layers', 'tmp'];
/** A `setup` can depend on more than the repository, such as the newest version of a package. */
const LIFE_MS = 86_400_000;

export interface SpareRecord {
  /** Names the repository and the settings for which it was prepared. */
  readonly key: string;
  readonly mirror: StoredMirror;
  /** Where its copy stands. */
  readonly commit: string;
  /** As `pinsOf` gives them. */
  readonly pins: string;
  readonly command: string;
  readonly setup: SetupRun;
  /** The longest that `setup` has taken here. */
  readonly setupMs: number;
  /** The topmost paths that `setup` has made, changed or deleted, relative to the spare's folder. */
  readonly outputs: readonly RawPath[];
  /** The outputs that a task has changed. No task gets the spare until `setup` has made them again. */
  readonly lost: readonly RawPath[];
  /** Whether `setup` has changed the index or how git converts files. The daemon then cannot move the copy. */
  readonly isTied: boolean;
  readonly bytes: number;
}

/**
 * A task folder in which `setup` runs before a task comes. Tools store absolute paths, so it keeps its own for life.
 * What moves is a link to it: that lies in this folder while no task has the spare, and else has the task's name.
 */
export class PreparedSpare {
  readonly name: string;
  /** Whose processes run here, while no task's do. */
  readonly owner: string;
  /** Where the link lies while the spare waits. */
  readonly readyLink: string;
  readonly listingFile: string;
  private readonly recordFile: string;

  constructor(
    private readonly layout: PoolLayout,
    readonly folder: string,
  ) {
    this.name = basename(folder);
    this.owner = `spare-${this.name}`;
    this.readyLink = join(folder, 'ready');
    this.listingFile = join(folder, 'listing');
    this.recordFile = join(folder, 'spare.json');
  }

  /** Null until its first `setup` has succeeded, and when the file cannot be read. */
  read(): SpareRecord | null {
    try {
      return readStored(this.recordFile);
    } catch {
      return null;
    }
  }

  write(record: SpareRecord): void {
    writeStored(this.recordFile, record);
  }

  /** As the folder of a task that has no work, on the base `commit`. */
  open(mirror: StoredMirror, commit: string, baseBranch: string | null = null): TaskFolder {
    const places: TaskPlaces = {
      locate: () => this.layout.inSpare(this.folder),
      record: () => join(this.folder, 'task.json'),
      open: (stored) => this.layout.open(stored),
    };
    const at = { base: commit, forkPoint: commit, tip: commit };
    const record = newRecord({ ...at, mirror, baseBranch, repositoryKey: null, requestedBase: null });
    return new TaskFolder(places, this.owner, record);
  }
}

export function isOutdated({ setup }: SpareRecord): boolean {
  return Date.now() - Date.parse(setup.ranAt) > LIFE_MS;
}

/** Which neighbours and submodules lie where, and at what revisions. */
export function pinsOf({ pinned }: TaskFolder): string {
  return pinned
    .map(({ state }) => `${state.commit} ${state.path}`)
    .sort()
    .join('\n');
}
