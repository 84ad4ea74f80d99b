import { Injectable } from '@nestjs/common';
import { CodedError } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import { GitError } from '../git/git-error.js';
import type { PushResult } from '../mirror/remote-push.js';
import type { Remote } from '../mirror/remote.js';
import { MirrorRegistry } from '../mirror/mirror-registry.js';
import { purgedIn } from '../mirror/history/purged-commits.js';
import { agentsFileOf } from '../workspace/describe-workspace.js';
import { ForgeFollower } from '../workspace/staging/forge-follower.js';
import { WorkStager } from '../workspace/staging/work-stager.js';
import type { Workspace } from '../workspace/workspace.js';
import type {
  CommitArtifact,
  CommitRequest,
  Evidence,
  Publication,
  PushOutcome,
  PushRequest,
} from './evidence.js';
import { EvidenceCommit } from './evidence-commit.js';
import { failedPush, untriedPush } from './failed-push.js';
import { PublishHook } from './publish-hook.js';

const SQUASHED =
  'The commits were squashed into one, because an earlier one held something that may not be pushed.';

/** Commits a run's work, and pushes that commit to the task's branch and nowhere else. */
@Injectable()
export class Publisher {
  constructor(
    private readonly follower: ForgeFollower,
    private readonly evidence: EvidenceCommit,
    private readonly stager: WorkStager,
    private readonly mirrors: MirrorRegistry,
    private readonly hook: PublishHook,
    private readonly log: Log,
  ) {}

  /** Throws a `Hold`, or the gate's error, when the work may not be handed in. */
  async commit(workspace: Workspace, request: CommitRequest): Promise<Evidence> {
    try {
      const { result, forgeUnread } = await this.follower.around(workspace, request, () =>
        this.evidence.make(workspace, request),
      );
      const { head, diffstat, skipped, squashed } = result;
      const rest = await this.stager.saveRest(workspace, skipped);
      const notes = squashed ? [...rest.notes, SQUASHED] : rest.notes;
      return { head, wip: request.wip !== undefined, diffstat, forgeUnread, ...rest, notes };
    } catch (error) {
      const isHold = error instanceof CodedError && !(error instanceof GitError) && !request.signal?.aborted;
      if (isHold) workspace.hold(error as CodedError);
      throw error;
    }
  }

  async push(workspace: Workspace, evidence: Evidence, request: PushRequest): Promise<Publication> {
    const { mirror } = workspace;
    const { head, wip } = evidence;
    const forge = workspace.repository.publish ? mirror.forge : null;
    const noteFinished = (pushOwed: boolean): void => {
      if (head && !wip) workspace.finish({ commit: head, pushOwed, memo: request.memo });
    };
    const confirm = (): Promise<void> =>
      request.confirm().then(() => noteFinished(workspace.finished?.pushOwed ?? false));

    let outcome: PushOutcome = { status: head ? 'no_remote' : 'no_changes' };
    if (head && forge)
      outcome = await this.send(workspace, forge, { ...evidence, head }, { ...request, confirm });

    if (outcome.status === 'published') workspace.markPublished(head, { wip });
    else if (outcome.status === 'unreachable') noteFinished(true);
    // The agent may have to mend what the forge objects to, unless that is the runner's credentials.
    else if (!wip && !(outcome.status === 'refused' && forge?.refusal)) workspace.reopen();

    const published = outcome.status === 'published';
    const tip = head ?? workspace.branchState.tip;
    const checkpoint = {
      ...workspace.checkpoint,
      head: tip,
      published,
      // Unfinished work has no artifact to tell the next runner what it stands on.
      ...(wip && { wip, builtOn: head && (await baseUnder(workspace, head)) }),
      ...(workspace.repository.key && { agentsMdHead: await agentsFileOf(mirror, tip) }),
      ...('code' in outcome && outcome.code === 'publish_target_rejected' && { publishRejected: true }),
    };
    return {
      ...outcome,
      published,
      checkpoint,
      artifact: head && !wip ? await this.artifact(workspace, head, published, forge !== null) : null,
    };
  }

  private async send(
    workspace: Workspace,
    forge: Remote,
    { head: commit, forgeUnread }: Evidence & { head: string },
    { confirm, signal }: PushRequest,
  ): Promise<PushOutcome> {
    const { branch, repository } = workspace;
    const rejected = (message: string): PushOutcome => ({
      status: 'refused',
      code: 'publish_target_rejected',
      message,
    });
    if (await forge.redirected())
      return rejected("The mirror's push address is not the configured repository. Mend its remote.");
    const veto = await this.hook.veto(
      { url: (await forge.address())?.url ?? '', branch, commit, repositoryKey: repository.key },
      signal,
    );
    if (veto?.deferred)
      return {
        status: 'unreachable',
        message: `The publish hook deferred the push: ${veto.reason}`,
      };
    if (veto) return rejected(`The publish hook refused the push: ${veto.reason}`);

    await confirm();
    const { forgeTip: expected, base, baseBranch } = workspace.branchState;
    const result: PushResult = forgeUnread
      ? untriedPush(forgeUnread)
      : await forge.push(commit, branch, { expected, base, baseBranch, signal });
    if (result.status === 'pushed') return { status: 'published' };
    this.log.warn('The push failed', { branch, status: result.status, detail: result.detail });
    if (result.status === 'refused' && result.cause === 'content') workspace.markRefused();
    return failedPush(branch, result);
  }

  private async artifact(
    workspace: Workspace,
    commit: string,
    published: boolean,
    hasForge: boolean,
  ): Promise<CommitArtifact> {
    const { publicId, branch, repository, branchState, mirror } = workspace;
    const { base, baseBranch, followsDefault } = branchState;
    const purged = await purgedIn(mirror, commit, branchState.purged, base);
    const target = hasForge && {
      repository: await this.mirrors.publicName(repository),
      ...(baseBranch && { targetBranch: baseBranch }),
      // The runner that merges may be another, and the base may have been rewritten or renamed by then.
      base: {
        commit: await baseUnder(workspace, commit),
        isDefault: followsDefault,
        ...(purged.length > 0 && { purged }),
      },
    };
    const metadata = { branch, commit, workspaceKey: publicId, published, ...target };
    return { type: 'commit', name: `${branch}@${commit.slice(0, 12)}`, uri: `git:${commit}`, metadata };
  }
}

/** The newest commit of the base that `commit` has. */
async function baseUnder({ branchState, mirror }: Workspace, commit: string): Promise<string | null> {
  const { base, forkPoint } = branchState;
  return base === forkPoint ? base : mirror.mergeBase(commit, base);
}
