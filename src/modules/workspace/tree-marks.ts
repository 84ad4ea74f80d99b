import { Injectable } from '@nestjs/common';
import type { Workspace } from './workspace.js';

@Injectable()
export class TreeMarks {
  /** Undoes what `work` writes in the copy, ignored files apart. */
  declare readonly around: <Result>(workspace: Workspace, work: () => Promise<Result>) => Promise<Result>;
}
