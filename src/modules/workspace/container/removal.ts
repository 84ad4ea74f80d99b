import { existsSync } from 'node:fs';
import { Injectable } from '@nestjs/common';
import { messageOf } from '../../config/errors.js';
import type { Copy } from '../copy/copy.js';
import { Workbenches } from '../copy/workbench.js';
import type { Container } from './container.js';
import { Inspector } from './inspector.js';
import { Placement } from './placement.js';
import { WorkSaver } from './work-saver.js';

/** Removes a container, once all the work in it is proved to be on lasting refs. */
@Injectable()
export class Removal {
  constructor(
    private readonly benches: Workbenches,
    private readonly inspector: Inspector,
    private readonly saver: WorkSaver,
    private readonly placement: Placement,
  ) {}

  /** Saves the commits, and answers what else stands in the way. What cannot be inspected is kept. */
  async whyKept(container: Container): Promise<string[]> {
    try {
      container.regainAccess();
      if (!container.taskCopy && container.strays().length > 0) return ['its copy is not known to the pool'];
      if (container.copies.some(({ store }) => !existsSync(store.objectsDir)))
        return ['its mirror is missing'];
      await this.saveCommits(container);
      return await this.inspector.unsavedWork(container);
    } catch (error) {
      return [`it cannot be inspected: ${messageOf(error)}`];
    }
  }

  /** Only after `whyKept` has answered nothing, or a commit has proved as much. */
  async remove(container: Container, recycle = true): Promise<void> {
    await this.placement.remove(container, recycle);
    container.update({ safe: [], superseded: [], hold: null, gated: false, restore: null });
  }

  /** Saves uncommitted changes to refs as well. Answers what would still be lost with the container. */
  async saveEverything(container: Container): Promise<string[]> {
    container.regainAccess();
    await this.saveCommits(container);
    const lost: string[] = [];
    for (const copy of container.copies.filter(({ present }) => present))
      lost.push(...(await this.saveFiles(container, copy)));
    return [...lost, ...this.inspector.unsavedOutsideTrees(container)];
  }

  /** An idle task's branch may have been pruned or rewound by whoever keeps the mirror. */
  private async saveCommits(container: Container): Promise<void> {
    const { store, ref, record } = container;
    const inMirror = store.refs.read(ref);
    if (inMirror !== record.tip) {
      if (!(await store.commitOf(record.tip))) throw new Error('The mirror has lost its branch.');
      if (!inMirror) await store.refs.write(ref, record.tip);
      else if (!(await store.isAncestor(record.tip, inMirror)))
        await this.saver.keep(container, container, record.tip, 'earlier');
    }
    await this.saver.saveCommits(container);
  }

  private saveFiles(container: Container, copy: Copy): Promise<string[]> {
    return this.benches.with(copy.store, {}, async (bench) => {
      const { snapshot, head, dirty } = await this.inspector.inspect(bench, container, copy);
      const parent =
        head && container.isSafe(head, copy) && !container.record.superseded.includes(head)
          ? head
          : copy.state.commit;
      const message = `${container.publicId}: uncommitted changes, saved when the copy was removed`;
      const tree =
        dirty && (snapshot.tree ?? (await bench.run(['rev-parse', `${copy.state.commit}^{tree}`])));
      const objection = tree
        ? await this.saver.saveAs(
            bench,
            container,
            copy,
            bench.commit({ tree, parents: [parent], message }),
            'uncommitted',
          )
        : null;
      // A conflict is in the files, and so in the saved commit.
      const fault =
        snapshot.fault?.code === 'unfinished_merge' && snapshot.nested.length === 0 ? null : snapshot.fault;
      return [objection, fault].flatMap((error) => error?.message ?? []);
    });
  }
}
