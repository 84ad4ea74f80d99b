import { type DynamicModule, Module, type Provider, type Type } from '@nestjs/common';
import { MirrorModule } from '../mirror/mirror.module.js';
import { NeighbourModule } from '../neighbour/neighbour.module.js';
import { DiskBudget } from './budget/disk-budget.js';
import { Housekeeping } from './budget/housekeeping.js';
import { Inventory } from './budget/inventory.js';
import { CatchUp } from './container/catch-up.js';
import { Inspector } from './container/inspector.js';
import { PinnedCopies } from './container/pinned-copies.js';
import { Placement } from './container/placement.js';
import { Removal } from './container/removal.js';
import { Reuse } from './container/reuse.js';
import { Takeover } from './container/takeover.js';
import { TaskBranch } from './container/task-branch.js';
import { TaskLocks } from './container/task-locks.js';
import { TreeRestorer } from './container/tree-restorer.js';
import { WorkSaver } from './container/work-saver.js';
import { Workbenches } from './copy/workbench.js';
import { PoolAdmin } from './pool-admin.js';
import { PoolLayout } from './pool-layout.js';
import { Preparation } from './preparation.js';
import { Screen } from './screen.js';
import { TreeMarks } from './tree-marks.js';
import { Spares } from './trees/spares.js';
import { WorkspacePool } from './workspace-pool.js';

const INTERNAL = [
  PoolLayout,
  TaskLocks,
  Spares,
  Placement,
  TreeRestorer,
  Removal,
  Takeover,
  TaskBranch,
  Reuse,
  CatchUp,
  Preparation,
  Inventory,
  DiskBudget,
  Housekeeping,
];
const EXPORTED = [WorkspacePool, TreeMarks, PoolAdmin, Workbenches, WorkSaver, Inspector, PinnedCopies];

@Module({
  imports: [MirrorModule, NeighbourModule],
  providers: [...INTERNAL, ...EXPORTED],
  exports: [MirrorModule, ...EXPORTED],
})
export class WorkspaceModule {
  /** The screen comes from the layer above, with the providers that it needs. */
  static screenedBy(screen: Type<Screen>, ...needs: Provider[]): DynamicModule {
    return { module: WorkspaceModule, providers: [{ provide: Screen, useClass: screen }, ...needs] };
  }
}
