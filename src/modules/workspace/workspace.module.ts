import { type DynamicModule, Module, type Provider, type Type } from '@nestjs/common';
import { MirrorModule } from '../mirror/mirror.module.js';
import { NeighbourModule } from '../neighbour/neighbour.module.js';
import { DiskBudget } from './budget/disk-budget.js';
import { Housekeeping } from './budget/housekeeping.js';
import { Inventory } from './budget/inventory.js';
import { PoolRetention } from './budget/retention.js';
import { SpareStock } from './budget/spare-stock.js';
import { PoolStatus } from './pool-status.js';
import { Arrangement } from './task-folder/arrangement.js';
import { BranchNotes } from './task-folder/branch-notes.js';
import { CatchUp } from './task-folder/catch-up.js';
import { Inspector } from './task-folder/inspector.js';
import { PinnedCopies } from './task-folder/pinned-copies.js';
import { Placement } from './task-folder/placement.js';
import { Removal } from './task-folder/removal.js';
import { Reuse } from './task-folder/reuse.js';
import { Takeover } from './task-folder/takeover.js';
import { TaskBranch } from './task-folder/task-branch.js';
import { TaskFolders } from './task-folder/task-folders.js';
import { TaskLocks } from './task-folder/task-locks.js';
import { TreeRestorer } from './task-folder/tree-restorer.js';
import { WorkCarrier } from './task-folder/work-carrier.js';
import { WorkSaver } from './task-folder/work-saver.js';
import { CopyConfig } from './copy/copy-config.js';
import { PoolAdmin } from './pool-admin.js';
import { PoolLayout } from './pool-layout.js';
import { Preparation } from './preparation.js';
import { Arrivals } from './prepared/arrivals.js';
import { Lending } from './prepared/lending.js';
import { PreparedStock } from './prepared/prepared-stock.js';
import { Preparer } from './prepared/preparer.js';
import { Returns } from './prepared/returns.js';
import { Shelf } from './prepared/shelf.js';
import { SpareSetup } from './prepared/spare-setup.js';
import { Sweeper } from './prepared/sweeper.js';
import { CommitGate } from './commit-gate.js';
import { SetupMarks } from './setup/setup-marks.js';
import { ForgeFollower } from './staging/forge-follower.js';
import { StagingRepositories } from './staging/staging-repository.js';
import { WorkStager } from './staging/work-stager.js';
import { TreeMarks } from './tree-marks.js';
import { Spares } from './trees/spares.js';
import { TrialCopies } from './trial-copies.js';
import { WorkspacePool } from './workspace-pool.js';

const INTERNAL = [
  PoolLayout,
  TaskLocks,
  Spares,
  Arrivals,
  Lending,
  Preparer,
  Returns,
  Shelf,
  SpareSetup,
  Sweeper,
  CopyConfig,
  Placement,
  TreeRestorer,
  Removal,
  Takeover,
  TaskFolders,
  Arrangement,
  SpareStock,
  TaskBranch,
  Reuse,
  WorkCarrier,
  BranchNotes,
  Preparation,
  Inventory,
  DiskBudget,
  PoolRetention,
  StagingRepositories,
  WorkSaver,
  CatchUp,
  Inspector,
  PinnedCopies,
];
const EXPORTED = [
  WorkspacePool,
  PoolStatus,
  PreparedStock,
  Housekeeping,
  TreeMarks,
  TrialCopies,
  SetupMarks,
  PoolAdmin,
  ForgeFollower,
  WorkStager,
];

@Module({
  imports: [MirrorModule, NeighbourModule],
  providers: [...INTERNAL, ...EXPORTED],
  exports: [MirrorModule, ...EXPORTED],
})
export class WorkspaceModule {
  /** The gate comes from the layer above, with the providers that it needs. */
  static gatedBy(gate: Type<CommitGate>, ...needs: Provider[]): DynamicModule {
    return { module: WorkspaceModule, providers: [{ provide: CommitGate, useClass: gate }, ...needs] };
  }
}
