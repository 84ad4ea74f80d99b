import { Injectable } from '@nestjs/common';
import { CodedError } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import { GitError } from '../git/git-error.js';
import type { PushResult } from '../mirror/remote-push.js';
import type { Remote } from '../mirror/remote.js';
import { MirrorRegistry } from '../mirror/mirror-registry.js';
import { removalNotes } from '../workspace/task-folder/branch-notes.js';
import { purgedIn } from '../workspace/task-folder/removed-history.js';
import { WorkSaver } from '../workspace/task-folder/work-saver.js';
import { agentsFileOf } from '../workspace/describe-workspace.js';
import type { Workspace } from '../workspace/workspace.js';
import type {
  CommitArtifact,
  CommitRequest,
  Evidence,
  Publication,
  PushOutcome,
  PushRequest,
} from './evidence.js';
import { failedPush, untriedPush } from './failed-push.js';
import { FollowingCommit } from './following-commit.js';
import { leftOutOf } from './left-out.js';
import { PublishHook } from './publish-hook.js';

/** Commits a run's work, and pushes that commit to the task's branch and nowhere else. */
@Injectable()
export class Publisher {
  constructor(
    private readonly following: FollowingCommit,
    private readonly saver: WorkSaver,
    private readonly mirrors: MirrorRegistry,
    private readonly hook: PublishHook,
    private readonly log: Log,
  ) {}

  /** Throws a `Hold`, or the gate's error, when the work may not be handed in. */
  async commit(workspace: Workspace, request: CommitRequest): Promise<Evidence> {
    const { taskFolder } = workspace;
    try {
      const committed = await this.following.make(workspace, request);
      const withheld: string[] = [];
      for (const copy of taskFolder.copies)
        withheld.push(...(await this.saver.saveSideWork(taskFolder, copy)));
      workspace.markCommitted();
      const leftOut = leftOutOf(taskFolder, committed, withheld);
      const removals = removalNotes(taskFolder).filter((note) => !workspace.notes.includes(note));
      return {
        head: committed.head,
        wip: request.wip !== undefined,
        diffstat: committed.diffstat,
        forgeUnread: committed.forgeUnread,
        ...leftOut,
        notes: [...removals, ...leftOut.notes],
      };
    } catch (error) {
      const isHold = error instanceof CodedError && !(error instanceof GitError) && !request.signal?.aborted;
      if (isHold) workspace.hold(error as CodedError);
      throw error;
    }
  }

  async push(workspace: Workspace, evidence: Evidence, request: PushRequest): Promise<Publication> {
    const { taskFolder, mirror } = workspace;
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
    const checkpoint = {
      ...workspace.checkpoint,
      head: head ?? taskFolder.record.tip,
      published,
      // Unfinished work has no artifact to tell the next runner what it stands on.
      ...(wip && { wip, builtOn: head && (await baseUnder(workspace, head)) }),
      ...(workspace.repository.key && {
        agentsMdHead: await agentsFileOf(taskFolder, head ?? taskFolder.record.tip),
      }),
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
    const { branch, repository, taskFolder } = workspace;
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
    const result: PushResult = forgeUnread
      ? untriedPush(forgeUnread)
      : await forge.push(commit, branch, {
          expected: taskFolder.record.forgeTip,
          base: taskFolder.record.base,
          baseBranch: taskFolder.record.baseBranch,
          signal,
        });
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
    const { publicId, branch, repository, taskFolder, mirror } = workspace;
    const { base, baseBranch, requestedBase } = taskFolder.record;
    const purged = await purgedIn(mirror, commit, taskFolder.record.purged ?? [], base);
    const target = hasForge && {
      repository: await this.mirrors.publicName(repository),
      ...(baseBranch && { targetBranch: baseBranch }),
      // The runner that merges may be another, and the base may have been rewritten or renamed by then.
      base: {
        commit: await baseUnder(workspace, commit),
        isDefault: requestedBase === 'HEAD',
        ...(purged.length > 0 && { purged }),
      },
    };
    const metadata = { branch, commit, workspaceKey: publicId, published, ...target };
    return { type: 'commit', name: `${branch}@${commit.slice(0, 12)}`, uri: `git:${commit}`, metadata };
  }
}

/** The newest commit of the base that `commit` has. */
async function baseUnder({ taskFolder, mirror }: Workspace, commit: string): Promise<string | null> {
  const { base, forkPoint } = taskFolder.record;
  return base === forkPoint ? base : mirror.mergeBase(commit, base);
}
