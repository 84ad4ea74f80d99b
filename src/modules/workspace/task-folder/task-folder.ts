import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../errors/errors.js';
import { entryAt, namesIn } from '../../git/plain-file.js';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import { type AgentProcesses, Copy, type CopyState, REPOSITORIES, slotOf } from '../copy/copy.js';
import { isRealFolder } from '../copy/real-folders.js';
import { branchOf, type Location, type TaskPlaces } from '../pool-layout.js';
import { readStored, writeStored } from '../stored-json.js';
import { Hold } from '../workspace-errors.js';
import type { TaskRecord } from './task-record.js';

const STATE_FILE = 'copy.json';
const OWNER = 0o700;

/** A task's record, and its folder with the copies in it. Only the holder of the task's lock changes one. */
export class TaskFolder {
  readonly branch: string;
  readonly ref: string;
  /** Set while a run holds the task. */
  processes?: AgentProcesses;
  private location!: Location;
  private readonly slots = new Map<string, Copy>();

  constructor(
    private readonly layout: TaskPlaces,
    readonly publicId: string,
    private current: TaskRecord,
    /** The mirror of the task's repository. */
    readonly store: MirrorStore = layout.open(current.mirror),
  ) {
    this.branch = branchOf(publicId);
    this.ref = `refs/heads/${this.branch}`;
    this.locate();
  }

  /** Null for a task of which the pool has no record. */
  static load(layout: TaskPlaces, publicId: string): TaskFolder | null {
    const record = readStored<TaskRecord>(layout.record(publicId));
    return record && new TaskFolder(layout, publicId, record);
  }

  /** Reads again where the folder lies and what it holds, as when it has been given a prepared spare. */
  locate(): void {
    const { layout, store } = this;
    this.location = layout.locate(this.publicId);
    this.slots.clear();
    for (const slot of this.exists ? namesIn(this.stateDir) : []) {
      const state = readStored<CopyState>(join(this.stateDir, slot, STATE_FILE));
      if (state)
        this.slots.set(
          slot,
          new Copy(this, state, state.kind === 'task' ? store : layout.open(state.mirror)),
        );
    }
  }

  get path(): string {
    return this.location.path;
  }

  get stateDir(): string {
    return this.location.stateDir;
  }

  get spare(): string | null {
    return this.location.spare;
  }

  get record(): TaskRecord {
    return this.current;
  }

  get exists(): boolean {
    return !!entryAt(this.path);
  }

  /** Parents before what lies inside them. */
  get copies(): Copy[] {
    return [...this.slots.values()].sort((one, other) => one.path.length - other.path.length);
  }

  get taskCopy(): Copy | undefined {
    return this.slots.get('task');
  }

  get pinned(): Copy[] {
    return this.copies.filter(({ state }) => state.kind !== 'task');
  }

  /** What a sandbox must show: the folder, and the objects that its repositories borrow. */
  get sandbox(): { writable: string[]; readable: string[] } {
    const readable = new Set(this.copies.flatMap(({ store }) => store.objectFolders));
    return { writable: [this.path], readable: [...readable] };
  }

  /** The task's own copy, for reading the agent's work from it. */
  soundCopy(): Copy {
    const copy = this.taskCopy;
    if (!copy?.present)
      throw new Hold(
        'copy_damaged',
        'The working copy has been removed or moved. Work in the folder that is given, and leave it in place.',
      );
    if (entryAt(join(copy.path, '.git'))?.isDirectory()) {
      throw new Hold(
        'copy_damaged',
        "The copy's .git has been replaced by a new repository. Delete that .git folder and keep the files.",
      );
    }
    if (!copy.repository.intact)
      throw new Hold(
        'copy_damaged',
        `The copy's repository in ../${REPOSITORIES} was damaged. The files are kept, and the next attempt mends it.`,
      );
    return copy;
  }

  /** An agent can take its own user's rights to the folders that the daemon made, and would then never start again. */
  regainAccess(): void {
    const inside = this.copies.flatMap(({ path, repository }) => [path, ...repository.folders]);
    for (const folder of [this.path, join(this.path, REPOSITORIES), ...inside]) {
      const mode = entryAt(folder)?.mode ?? OWNER;
      if ((mode & OWNER) !== OWNER && isRealFolder(folder)) chmodSync(folder, mode | OWNER);
    }
  }

  update(changes: Partial<TaskRecord>): void {
    const record = { ...this.current, ...changes };
    writeStored(this.layout.record(this.publicId), record);
    this.current = record;
  }

  /**
   * Moves the task branch in the mirror. The record follows the ref, and `acquire` mends a gap between the two.
   * `replaces` is a commit of the agent's that needs no saving from then on, and not a moment sooner.
   */
  async moveBranch(tip: string, changes: Partial<TaskRecord> = {}, replaces?: string): Promise<void> {
    await this.store.refs.write(this.ref, tip);
    const { superseded, tip: earlier } = this.current;
    const isReplaced = replaces !== undefined && replaces !== earlier;
    this.update({ ...changes, tip, ...(isReplaced && { superseded: [...superseded, replaces] }) });
  }

  /** Whether the mirror is known to have the commit on a lasting ref. */
  isSafe(commit: string, copy: Copy): boolean {
    const { safe, superseded, tip, base, forkPoint, forgeTip } = this.current;
    return [copy.state.commit, tip, base, forkPoint, forgeTip, ...safe, ...superseded].includes(commit);
  }

  find(place: Pick<CopyState, 'kind' | 'path'>): Copy | undefined {
    return this.slots.get(slotOf(place));
  }

  register(copy: Copy): void {
    writeStored(join(copy.stateDir, STATE_FILE), copy.state);
    this.slots.set(slotOf(copy.state), copy);
  }

  forget(copy: Copy): void {
    this.slots.delete(slotOf(copy.state));
  }

  /** What lies in the task folder and is no part of a copy, relative to the task folder. */
  strays(): string[] {
    const known = [
      REPOSITORIES,
      ...this.copies.filter((copy) => copy.present).map(({ state }) => state.path),
    ];
    const inside = (folder: string): string[] =>
      namesIn(join(this.path, folder)).flatMap((name) => {
        const path = join(folder, name);
        if (known.includes(path)) return [];
        const entry = entryAt(join(this.path, path));
        const isOnTheWay = this.copies.some(({ state }) => state.path.startsWith(`${path}/`));
        if (entry?.isDirectory() && (isOnTheWay || isEmpty(join(this.path, path)))) return inside(path);
        return entry?.isDirectory() ? `${path}/` : path;
      });
    return inside('');
  }
}

function isEmpty(folder: string): boolean {
  try {
    return namesIn(folder).length === 0;
  } catch (error) {
    if (hasCode(error, 'EACCES')) return false;
    throw error;
  }
}
