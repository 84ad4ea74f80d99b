import { Injectable } from '@nestjs/common';
import { type Base, refreshBase } from '../mirror/base.js';
import type { Workspace } from '../workspace/workspace.js';
import { CatchUp } from '../workspace/task-folder/catch-up.js';
import type { CommitRequest } from './evidence.js';
import { type Committed, EvidenceCommit } from './evidence-commit.js';

/** A stop should not wait for a forge that stalls. */
const WIP_FETCH_MS = 10_000;

export interface FollowedCommit extends Committed {
  /** Why the forge could not be read. The commit may then hold what a person has removed, and is not pushed. */
  readonly forgeUnread: Error | null;
}

/** Commits a run's work so that it holds nothing that a person has removed from the forge, up to this moment. */
@Injectable()
export class FollowingCommit {
  constructor(
    private readonly evidence: EvidenceCommit,
    private readonly catchUp: CatchUp,
  ) {}

  /** The fetch runs beside the commit, which is made again in the rare case that something has been removed. */
  async make(workspace: Workspace, request: CommitRequest): Promise<FollowedCommit> {
    const { taskFolder, mirror } = workspace;
    const commit = async (): Promise<Committed> => {
      await this.catchUp.dropRemoved(taskFolder, mirror, request.signal);
      return this.evidence.make(workspace, request);
    };
    const fetching = fetchAgain(workspace, request);
    const first = commit();
    const [fetched] = await Promise.allSettled([fetching, first]);
    request.signal?.throwIfAborted();
    if (fetched.status === 'rejected') return { ...(await first), forgeUnread: fetched.reason as Error };
    const hasRemoved = fetched.value && (await this.catchUp.see(taskFolder, mirror, fetched.value));
    return { ...(await (hasRemoved ? commit() : first)), forgeUnread: null };
  }
}

async function fetchAgain(
  { repository, taskFolder, mirror }: Workspace,
  { wip, signal }: CommitRequest,
): Promise<Base | null> {
  if (!mirror.forge || !repository.publish) return null;
  const { base, baseBranch, requestedBase } = taskFolder.record;
  return refreshBase(mirror, mirror.forge, {
    earlier: { commit: base, branch: baseBranch },
    followsDefault: requestedBase === 'HEAD',
    taskBranch: taskFolder.branch,
    signal: wip === undefined ? signal : AbortSignal.timeout(WIP_FETCH_MS),
  });
}
