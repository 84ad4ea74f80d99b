import { Injectable } from '@nestjs/common';
import { type Base, refreshBase } from '../../mirror/base.js';
import type { Workspace } from '../workspace.js';
import { CatchUp } from '../task-folder/catch-up.js';
import type { CommitOptions } from '../workspace-types.js';

/** A stop should not wait for a forge that stalls. */
const WIP_FETCH_MS = 10_000;

export interface Followed<Result> {
  readonly result: Result;
  /** Why the forge could not be read. The commit may then hold what a person has removed, and is not pushed. */
  readonly forgeUnread: Error | null;
}

/** Keeps out of a commit whatever a person has removed from the forge, up to this moment. */
@Injectable()
export class ForgeFollower {
  constructor(private readonly catchUp: CatchUp) {}

  /** The fetch runs beside `commit`, which is called again in the rare case that something has been removed. */
  async around<Result>(
    workspace: Workspace,
    options: CommitOptions,
    commit: () => Promise<Result>,
  ): Promise<Followed<Result>> {
    const { taskFolder, mirror } = workspace;
    const attempt = (): Promise<Result> =>
      this.catchUp.dropRemoved(taskFolder, mirror, options.signal).then(commit);
    const fetching = fetchAgain(workspace, options);
    const first = attempt();
    const [fetched] = await Promise.allSettled([fetching, first]);
    options.signal?.throwIfAborted();
    if (fetched.status === 'rejected') return { result: await first, forgeUnread: fetched.reason as Error };
    const hasRemoved = fetched.value && (await this.catchUp.see(taskFolder, mirror, fetched.value));
    return { result: await (hasRemoved ? attempt() : first), forgeUnread: null };
  }
}

async function fetchAgain(
  { repository, branch, branchState, mirror }: Workspace,
  { wip, signal }: CommitOptions,
): Promise<Base | null> {
  if (!mirror.forge || !repository.publish) return null;
  const { base, baseBranch, followsDefault } = branchState;
  return refreshBase(mirror, mirror.forge, {
    earlier: { commit: base, branch: baseBranch },
    followsDefault,
    taskBranch: branch,
    signal: wip === undefined ? signal : AbortSignal.timeout(WIP_FETCH_MS),
  });
}
