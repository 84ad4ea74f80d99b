import { Module } from '@nestjs/common';
import { MirrorModule } from '../mirror/mirror.module.js';
import { TreeMarks } from './tree-marks.js';
import { WorkspacePool } from './workspace-pool.js';

@Module({
  imports: [MirrorModule],
  providers: [WorkspacePool, TreeMarks],
  exports: [MirrorModule, WorkspacePool, TreeMarks],
})
export class WorkspaceModule {}
