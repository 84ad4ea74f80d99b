import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { copyIndex } from '../../git/plain-file.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { takeSnapshot } from '../copy/snapshot.js';
import { type Workbench, Workbenches } from '../copy/workbench.js';
import type { Container } from './container.js';
import type { Restore } from './task-record.js';

/** Rewrites a copy's files in place. The plan is recorded first, so that the next process can finish it. */
@Injectable()
export class TreeRestorer {
  constructor(
    private readonly benches: Workbenches,
    private readonly scratch: ScratchSpace,
  ) {}

  /** The plan's tree lies on the workbench. */
  async plan(bench: Workbench, container: Container, restore: Restore): Promise<void> {
    await bench.moveTo(plannedIn(container));
    container.update({ restore });
  }

  /** Carries out the recorded plan, if there is one. Answers the nested repositories that it found and left. */
  async apply(container: Container): Promise<readonly string[]> {
    const { restore, safe, tip } = container.record;
    if (!restore) return [];
    const copy = container.soundCopy();
    const alternates = [join(plannedIn(container), 'objects')];
    const nested = await this.benches.with(container.store, { alternates }, async (bench) => {
      const snapshot = await takeSnapshot(bench, copy);
      const indexFile = snapshot.index ?? join(bench.gitDir, 'index');
      if (!snapshot.index) await copyIndex(copy.index, indexFile);
      await bench.run(['read-tree', '--reset', '-u', restore.tree], {
        workTree: copy.path,
        indexFile,
        tethered: true,
      });
      if (restore.head) {
        copy.repository.installIndex(indexFile);
        copy.repository.setRef(container.ref, restore.head);
        await container.moveBranch(restore.head, { published: restore.head, safe: [...safe, tip] });
      }
      return snapshot.nested;
    });
    await this.abandon(container);
    return nested;
  }

  async abandon(container: Container): Promise<void> {
    container.update({ restore: null });
    await this.scratch.discard(plannedIn(container));
  }
}

function plannedIn({ stateDir }: Container): string {
  return join(stateDir, 'planned');
}
