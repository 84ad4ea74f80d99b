import { Injectable } from '@nestjs/common';
import PQueue from 'p-queue';
import type { RepositoryConfig } from '../../config/profile.js';
import { hasCode, messageOf } from '../../errors/errors.js';
import { withoutCredentials } from '../../config/repository-address.js';
import { GitError } from '../../git/git-error.js';
import { Git } from '../../git/git.js';
import { type DiffEntry, parseRawDiff, RAW_DIFF } from '../../git/raw-diff.js';
import type { RemoteAddress } from '../../mirror/remote-address.js';
import type { PushResult } from '../../mirror/remote-push.js';
import type { Remote } from '../../mirror/remote.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import type { Mirror } from '../../mirror/mirror.js';
import { assertUpdatable, dirtyCheckout, updatingCheckout } from './local-checkout.js';
import { createMergeCommit } from './merge-commit.js';
import { MergeError } from './merge-error.js';
import { type MergeRequest, readMergeRequest } from './merge-request.js';
import { pullRequestUrl } from './pull-request-url.js';

const MAX_TRIES = 10;
const CONFLICTS_NAMED = 20;

export type MergeOutput =
  | { readonly merged: true; readonly sha: string; readonly reason?: 'already_merged' }
  | { readonly merged: false; readonly reason: 'conflict' | 'branch_moved'; readonly details: string };

interface Merging extends MergeRequest {
  readonly mirror: Mirror;
  readonly forge: Remote;
  readonly address: RemoteAddress;
  readonly signal: AbortSignal;
}

interface Tips {
  readonly target: string;
  readonly branch: string | undefined;
}

type FailedPush = Exclude<PushResult, { status: 'pushed' }>;

/** `git.merge@1`: merges exactly the approved commit into the forge's target branch. It is safe to repeat. */
@Injectable()
export class MergeSkill {
  /** Merges into one repository take turns, since each would move the target under the others. */
  private readonly queues = new WeakMap<Mirror, PQueue>();

  constructor(
    private readonly git: Git,
    private readonly mirrors: MirrorRegistry,
  ) {}

  /** What the agent can mend is an output with `merged: false`. What needs a person is a `MergeError`. */
  async merge(
    inputs: Readonly<Record<string, unknown>>,
    repositories: readonly RepositoryConfig[],
    signal: AbortSignal,
  ): Promise<MergeOutput> {
    try {
      const merging = await this.prepare(readMergeRequest(inputs), repositories, signal);
      const queue = this.queues.get(merging.mirror) ?? new PQueue({ concurrency: 1 });
      this.queues.set(merging.mirror, queue);
      return await queue.add(() => this.mergeUntilSettled(merging));
    } catch (error) {
      const isGitFault = error instanceof GitError || hasCode(error, 'forge_unreachable');
      throw isGitFault ? new MergeError('git_unavailable', messageOf(error)) : error;
    }
  }

  private async prepare(
    request: MergeRequest,
    repositories: readonly RepositoryConfig[],
    signal: AbortSignal,
  ): Promise<Merging> {
    const repository = await this.mirrors.resolve(request.repository, repositories);
    const mirror = repository?.publish ? await this.mirrors.open(repository.source, signal) : null;
    const address = await mirror?.forge?.address();
    if (!mirror?.forge || !address) {
      const name = withoutCredentials(request.repository);
      throw new MergeError(
        'repository_not_configured',
        `${name} is not a repository that this runner publishes to.`,
      );
    }
    if (await mirror.forge.redirected()) {
      throw new MergeError('push_rejected', "The mirror's push address is not the configured repository.");
    }
    return { ...request, mirror, forge: mirror.forge, address, signal };
  }

  private async mergeUntilSettled(merging: Merging): Promise<MergeOutput> {
    let tips = await this.fetchTips(merging);
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const outcome = await this.mergeOnto(tips, merging);
      if ('merged' in outcome) return outcome;
      // A push that lost a race can fail in several ways, and one whose answer was lost has moved the target too.
      const latest = await this.fetchTips(merging);
      if (latest.target === tips.target) throw pushError(outcome, merging);
      tips = latest;
    }
    throw new MergeError('target_busy', `${merging.target} moved during each of ${MAX_TRIES} tries.`);
  }

  private async fetchTips({ forge, branch, target, signal }: Merging): Promise<Tips> {
    const { branches } = await forge.fetch([branch, target], signal);
    const tip = branches.get(target);
    if (!tip) throw new MergeError('target_not_found', `The forge has no branch ${target}.`);
    return { target: tip, branch: branches.get(branch) };
  }

  private async mergeOnto(tips: Tips, merging: Merging): Promise<MergeOutput | FailedPush> {
    const { mirror, commit, message, signal } = merging;
    const approved = tips.branch?.startsWith(commit) ? tips.branch : await mirror.commitOf(commit);
    if (approved?.startsWith(commit) && (await mirror.isAncestor(approved, tips.target))) {
      return { merged: true, sha: tips.target, reason: 'already_merged' };
    }
    if (!tips.branch?.startsWith(commit)) return branchMoved(tips, merging);

    const attempt = await createMergeCommit(this.git, mirror, [tips.target, tips.branch], message, signal);
    if ('conflicts' in attempt) return conflict(attempt.conflicts, merging);
    const pushed = await this.push(attempt.merge, tips, merging);
    return pushed.status === 'pushed' ? { merged: true, sha: attempt.merge } : pushed;
  }

  private async push(merge: string, tips: Tips, merging: Merging): Promise<PushResult> {
    const { mirror, forge, address, target, signal } = merging;
    const changes = async (): Promise<DiffEntry[]> =>
      parseRawDiff(
        await this.git.bytes(['diff-tree', ...RAW_DIFF, tips.target, merge], { gitDir: mirror.gitDir }),
      );
    if (address.localPath) await assertUpdatable(address.localPath, target, changes);
    const config = address.localPath ? updatingCheckout(forge.remote) : [];
    return forge.push(merge, target, { expected: tips.target, base: tips.target, config, signal });
  }
}

function branchMoved(tips: Tips, { branch, commit }: Merging): MergeOutput {
  const now = tips.branch ? `is now at ${tips.branch.slice(0, 12)}` : 'is gone from the forge';
  return {
    merged: false,
    reason: 'branch_moved',
    details: `${commit.slice(0, 12)} was approved, but ${branch} ${now}.`,
  };
}

function conflict(files: readonly string[], { branch, target }: Merging): MergeOutput {
  const rest = files.length > CONFLICTS_NAMED ? ` and ${files.length - CONFLICTS_NAMED} more` : '';
  const where = files.length > 0 ? ` in ${files.slice(0, CONFLICTS_NAMED).join(', ')}${rest}` : '';
  const fix = `Run \`git merge ${target}\`, resolve the conflicts and commit the merge. Do not rebase.`;
  return { merged: false, reason: 'conflict', details: `${branch} conflicts with ${target}${where}. ${fix}` };
}

function pushError({ status, detail }: FailedPush, { address, branch, target }: Merging): MergeError {
  if (status !== 'refused')
    return new MergeError('git_unavailable', `The merge could not be pushed: ${detail}`);
  const url = pullRequestUrl(address, branch, target);
  return (
    dirtyCheckout(detail, target) ??
    new MergeError(
      'push_rejected',
      `The forge refused the merge into ${target}: ${detail}`,
      url ? { pullRequestUrl: url } : undefined,
    )
  );
}
