import { Injectable } from '@nestjs/common';
import { PoolLayout } from './pool-layout.js';
import { formerBases } from './task-folder/removed-history.js';
import { TaskFolder } from './task-folder/task-folder.js';

/** What is known of where a task's branch came from. Git alone cannot tell once the base has been rewritten. */
export interface TaskOrigin {
  /** Commits that the base had while the task was worked on. */
  readonly bases: readonly string[];
  /** Whether its base was whichever branch the forge had as its default. */
  readonly followsDefault: boolean;
}

@Injectable()
export class TaskOrigins {
  constructor(private readonly layout: PoolLayout) {}

  /** Null for a task that this pool has not worked on. It takes no lock. */
  of(publicId: string): TaskOrigin | null {
    const record = TaskFolder.load(this.layout, publicId)?.record;
    return record ? { bases: formerBases(record), followsDefault: record.requestedBase === 'HEAD' } : null;
  }
}
