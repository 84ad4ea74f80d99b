import { Injectable } from '@nestjs/common';
import type { Workspace } from '../workspace/workspace.js';
import type { CommitRequest, Evidence, Publication, PushRequest } from './evidence.js';

@Injectable()
export class Publisher {
  /** Throws a `Hold` when the work may not be handed in. */
  declare readonly commit: (workspace: Workspace, request: CommitRequest) => Promise<Evidence>;
  declare readonly push: (
    workspace: Workspace,
    evidence: Evidence,
    request: PushRequest,
  ) => Promise<Publication>;
}
