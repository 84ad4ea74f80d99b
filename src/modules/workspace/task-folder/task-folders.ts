import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import { REPOSITORIES } from '../copy/copy.js';
import { PoolLayout } from '../pool-layout.js';
import { Takeover } from './takeover.js';
import { TaskFolder } from './task-folder.js';

/** Finds the pool's task folders. */
@Injectable()
export class TaskFolders {
  constructor(
    private readonly layout: PoolLayout,
    private readonly takeover: Takeover,
  ) {}

  /** Whether the folder is a task folder, ours or the Python runner's. The pool leaves any other folder alone. */
  recognises(publicId: string): boolean {
    return (
      existsSync(join(this.layout.taskFolder(publicId), REPOSITORIES)) || this.takeover.isNeeded(publicId)
    );
  }

  /** The task's folder, taken over first if need be. Needs the task's lock. */
  async load(publicId: string, mirror?: MirrorStore, directory?: string): Promise<TaskFolder | null> {
    const known = TaskFolder.load(this.layout, publicId);
    if (known?.taskCopy?.state.recyclable) return known;
    return (await this.takeover.run(publicId, known, mirror, directory)) ?? known;
  }
}
