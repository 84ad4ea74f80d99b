import { Injectable } from '@nestjs/common';
import { allFinished } from '../../mirror/abortable.js';
import type { Pin } from '../../neighbour/pin.js';
import { SubmodulePins } from '../../neighbour/submodule-pins.js';
import { Copy } from '../copy/copy.js';
import { PoolLayout } from '../pool-layout.js';
import { Hold } from '../workspace-errors.js';
import type { TaskFolder } from './task-folder.js';
import { Inspector } from './inspector.js';
import { Placement } from './placement.js';
import { WorkSaver } from './work-saver.js';

/** Of submodules inside submodules. A repository can name itself. */
const DEEPEST = 5;

/** Keeps a task folder's neighbours and submodules at their pins. One that has been changed is never switched. */
@Injectable()
export class PinnedCopies {
  constructor(
    private readonly layout: PoolLayout,
    private readonly placement: Placement,
    private readonly inspector: Inspector,
    private readonly saver: WorkSaver,
    private readonly submodules: SubmodulePins,
  ) {}

  /** Places or moves each pin, with its own submodules, all at once. Answers notes. */
  async arrange(
    taskFolder: TaskFolder,
    pins: readonly Pin[],
    signal?: AbortSignal,
    depth = 0,
  ): Promise<string[]> {
    const notes = await allFinished(
      pins.map(async (pin) => {
        const copy = await this.bringTo(taskFolder, pin, signal);
        if (copy instanceof Hold) return [copy.message];
        if (depth === DEEPEST) return [];
        const pinning = { mirror: pin.mirror, commit: pin.commit, gitlinks: new Map(copy.state.gitlinks) };
        const inner = await this.submodules.of(pin.path, pinning, signal);
        return [...inner.notes, ...(await this.arrange(taskFolder, inner.pins, signal, depth + 1))];
      }),
    );
    return notes.flat();
  }

  /** Takes away the unchanged neighbours that are no longer wanted. */
  async dropOthers(taskFolder: TaskFolder, wanted: readonly Pin[]): Promise<void> {
    for (const copy of taskFolder.pinned.reverse()) {
      const isWanted =
        copy.state.kind === 'submodule' ? copy.present : wanted.some(({ path }) => path === copy.state.path);
      if (!isWanted && (await this.isRemovable(taskFolder, copy)))
        await this.placement.takeOut(taskFolder, copy);
    }
  }

  /** Throws the hold for the first one that is not as it was placed. `pointers` are the task's own, by task folder path. */
  async check(
    taskFolder: TaskFolder,
    pointers: Promise<ReadonlyMap<string, string>>,
    signal?: AbortSignal,
  ): Promise<void> {
    await allFinished(
      taskFolder.pinned.map(async (copy) => {
        const { kind, path, commit, ignore } = copy.state;
        // An emptied submodule loses nothing, and a removed one shows in the task's own tree.
        if (!copy.present && kind === 'submodule') return;
        const head = copy.repository.head().commit;
        const isAtPin = head === commit || head === (await pointers).get(path);
        if (!copy.present || (!isAtPin && ignore !== 'all')) throw modified(copy);
        if (!(await this.inspector.isDirty(taskFolder, copy, signal))) return;
        copy.hasIgnoredChanges =
          ignore === 'all' ||
          ignore === 'dirty' ||
          (ignore === 'untracked' && (await this.inspector.hasOnlyNewFiles(taskFolder, copy, signal)));
        if (!copy.hasIgnoredChanges) throw modified(copy);
      }),
    );
  }

  private async bringTo(taskFolder: TaskFolder, pin: Pin, signal?: AbortSignal): Promise<Copy | Hold> {
    const found = taskFolder.find(pin);
    if (found) {
      const { kind, name, ignore, mirror } = pin;
      const copy = new Copy(
        taskFolder,
        { ...found.state, kind, name, ignore, mirror: this.layout.describe(mirror) },
        mirror,
      );
      const isCurrent = found.present && found.state.commit === pin.commit;
      if (isCurrent && found.repository.intact) {
        copy.repository.link(mirror, copy.path);
        taskFolder.register(copy);
        return copy;
      }
      if (!(await this.isRemovable(taskFolder, found))) return modified(found);
      await this.placement.takeOut(taskFolder, found);
    }
    return this.placement
      .place(taskFolder, pin, { ...pin, trusted: pin.commit, signal })
      .catch((error: unknown) => {
        if (error instanceof Hold && pin.kind === 'submodule') return error;
        throw error;
      });
  }

  private async isRemovable(taskFolder: TaskFolder, copy: Copy): Promise<boolean> {
    const family = taskFolder.pinned.filter(({ path }) => `${path}/`.startsWith(`${copy.path}/`));
    for (const each of family) {
      const head = each.repository.head().commit;
      if (
        each.present &&
        ((head !== each.state.commit && each.state.kind === 'neighbour') ||
          (await this.inspector.isDirty(taskFolder, each)))
      )
        return false;
      if ((await this.saver.saveSideWork(taskFolder, each)).length > 0) return false;
    }
    return true;
  }
}

function modified({ state }: Copy): Hold {
  const undo = `"git checkout --force ${state.commit.slice(0, 12)}" and "git clean -fd"`;
  const bump =
    state.kind === 'submodule' ? ' To hand in only a new pointer, stage the submodule with "git add".' : '';
  return new Hold(
    state.kind === 'neighbour' ? 'neighbour_modified' : 'submodule_modified',
    `The ${state.kind} ${state.name} has been changed, and only changes to the task's own repository can be handed in. Move out what is needed, then run ${undo} in it.${bump}`,
  );
}
