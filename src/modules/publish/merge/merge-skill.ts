import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import PQueue from 'p-queue';
import type { RepositoryConfig } from '../../config/profile.js';
import { withoutCredentials } from '../../config/repository-address.js';
import { Settings } from '../../config/settings.js';
import { hasCode, messageOf } from '../../errors/errors.js';
import { GitError } from '../../git/git-error.js';
import { isObjectId } from '../../git/ref-names.js';
import { Log } from '../../logging/log.js';
import { HistoryRepositories } from '../../mirror/history/history-repository.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import type { Mirror } from '../../mirror/mirror.js';
import type { MergeChecksReport } from '../../protocol/merge-checks.js';
import { notIn, repeatOfPurged } from '../../mirror/history/purged-commits.js';
import { type TaskOrigin, TaskOrigins } from '../../workspace/task-origins.js';
import { CommitRules } from '../commit-rules.js';
import { MergeError } from './merge-error.js';
import { mergeMessage } from './merge-message.js';
import {
  branchMoved,
  checksFailed,
  conflict,
  merged,
  type MergeOutput,
  repeatsPurged,
} from './merge-output.js';
import { type MergeRequest, readMergeRequest } from './merge-request.js';
import {
  type FailedPush,
  fetchTips,
  type Merging,
  pushError,
  pushMerged,
  type Tips,
} from './merge-target.js';
import { hasChange, mergedCommit } from './merged-commit.js';
import { combined, UNKNOWN_ORIGIN } from './task-origin.js';

const MAX_TRIES = 10;

/** Answers what other runners, which may have done the work, have said of the task's base. */
export type AskOrigin = (publicId: string) => Promise<TaskOrigin>;

/** What the target is about to become. */
export interface MergedResult {
  readonly repository: RepositoryConfig;
  readonly mirror: Mirror;
  readonly baseBranch: string;
  readonly base: string;
  readonly approved: string;
  readonly commit: string;
}

/** Answers null when it has run nothing. */
export type CheckMerged = (result: MergedResult) => Promise<MergeChecksReport | null>;

/** `git.merge@1`: merges exactly the approved commit into the forge's target branch. It is safe to repeat. */
@Injectable()
export class MergeSkill {
  /** Merges into one branch take turns, since each would move the target under the others. */
  private readonly queues = new Map<string, PQueue>();

  constructor(
    private readonly mirrors: MirrorRegistry,
    private readonly histories: HistoryRepositories,
    private readonly rules: CommitRules,
    private readonly origins: TaskOrigins,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** What the agent can mend is an output with `merged: false`. What needs a person is a `MergeError`. */
  async merge(
    inputs: Readonly<Record<string, unknown>>,
    repositories: readonly RepositoryConfig[],
    signal: AbortSignal,
    askOrigin?: AskOrigin,
    check?: CheckMerged,
  ): Promise<MergeOutput> {
    try {
      const request = readMergeRequest(inputs);
      const remote = await this.open(request, repositories, signal);
      const merging = { ...request, ...remote, origin: await this.origin(request, askOrigin), signal };
      const branch = `${merging.mirror.gitDir}:${merging.target}`;
      const queue = this.queues.get(branch) ?? new PQueue({ concurrency: 1 });
      this.queues.set(branch, queue);
      return await queue.add(() => this.mergeUntilSettled(merging, check));
    } catch (error) {
      if (hasCode(error, 'signing_failed')) throw new MergeError('signing_failed', messageOf(error));
      const isGitFault =
        error instanceof GitError || hasCode(error, 'forge_unreachable', 'forge_access_refused');
      throw isGitFault ? new MergeError('git_unavailable', messageOf(error)) : error;
    }
  }

  private async open(
    request: MergeRequest,
    repositories: readonly RepositoryConfig[],
    signal: AbortSignal,
  ): Promise<Pick<Merging, 'config' | 'mirror' | 'forge' | 'address'>> {
    const repository = await this.mirrors.resolve(request.repository, repositories);
    const mirror = repository?.publish ? await this.mirrors.open(repository.source, signal) : null;
    const address = await mirror?.forge?.address();
    if (!repository || !mirror?.forge || !address) {
      const name = withoutCredentials(request.repository);
      throw new MergeError(
        'repository_not_configured',
        `${name} is not a repository that this runner publishes to.`,
      );
    }
    if (await mirror.forge.redirected()) {
      throw new MergeError('push_rejected', "The mirror's push address is not the configured repository.");
    }
    return { config: repository, mirror, forge: mirror.forge, address };
  }

  private async origin({ publicId }: MergeRequest, ask?: AskOrigin): Promise<TaskOrigin> {
    if (!publicId) return UNKNOWN_ORIGIN;
    return combined([this.origins.of(publicId) ?? UNKNOWN_ORIGIN, (await ask?.(publicId)) ?? UNKNOWN_ORIGIN]);
  }

  private async mergeUntilSettled(merging: Merging, check?: CheckMerged): Promise<MergeOutput> {
    let tips = await fetchTips(merging);
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const outcome = await this.mergeOnto(tips, merging, check);
      if (outcome && 'merged' in outcome) {
        if (outcome.merged) await this.deleteBranch(tips, merging);
        return outcome;
      }
      // A push that lost a race can fail in several ways, and one whose answer was lost has moved the target too.
      const latest = await fetchTips(merging);
      if (outcome && latest.target === tips.target && latest.targetName === tips.targetName)
        throw pushError(outcome, tips, merging);
      tips = latest;
    }
    throw new MergeError('target_busy', `${tips.targetName} moved during each of ${MAX_TRIES} tries.`);
  }

  /** Null when the forge has changed while the checks ran. */
  private async mergeOnto(
    tips: Tips,
    merging: Merging,
    check?: CheckMerged,
  ): Promise<MergeOutput | FailedPush | null> {
    const { mirror, origin, signal } = merging;
    const commit = await approvedCommit(tips, merging);
    if (!commit) return branchMoved(tips, merging);
    const { target } = tips;
    const job = { target, commit, purged: await notIn(mirror, origin.bases, [target]) };
    if (await this.histories.with(mirror, { signal }, (history) => hasChange(history, job)))
      return { merged: true, sha: target, reason: 'already_merged' };
    if (commit !== tips.branch) return branchMoved(tips, merging);

    const repeat = await repeatOfPurged(mirror, commit, job.purged, [target]);
    if (repeat) throw repeatsPurged(repeat, tips, merging);

    const method = this.settings.forge.mergeMethod;
    const rules = await this.rules.at(mirror, target);
    const result = await this.histories.with(mirror, { signal }, (history) =>
      mergedCommit(history, {
        ...job,
        method,
        message: (work) => mergeMessage(merging, method, work, rules?.message),
      }),
    );
    if (!result.commit) return conflict(result, tips, merging);

    const place = { repository: merging.config, mirror, baseBranch: tips.targetName, base: target };
    const checks = (await check?.({ ...place, approved: commit, commit: result.commit })) ?? null;
    if (checks?.status === 'failed') return checksFailed(checks, tips, merging);
    // The push names the target's tip, but would not notice a branch that a person has changed in all that time.
    if (checks && !isDeepStrictEqual(await fetchTips(merging), tips)) return null;
    const pushed = await pushMerged(result.commit, tips, merging);
    return pushed.status === 'pushed' ? merged(result.commit, result, tips, merging, checks) : pushed;
  }

  /** Only a task's branch, and only at the approved commit. A failure here does not undo the merge. */
  private async deleteBranch({ branch: tip }: Tips, merging: Merging): Promise<void> {
    const { forge, branch, commit, publicId, signal } = merging;
    if (!this.settings.forge.deleteMerged || !publicId || !tip?.startsWith(commit)) return;
    const result = await forge.deleteBranch(branch, tip, signal);
    if (result.status !== 'pushed')
      this.log.warn('The merged branch stays', { branch, detail: result.detail });
  }
}

/** Its full id. When the branch has left it, the forge may still have it, as it does for a pull request. */
async function approvedCommit(
  tips: Tips,
  { mirror, forge, commit, signal }: Merging,
): Promise<string | null> {
  if (tips.branch?.startsWith(commit)) return tips.branch;
  const known = await mirror.commitOf(commit);
  if (known?.startsWith(commit)) return known;
  if (!isObjectId(commit)) return null;
  return forge.fetchRevision(commit, signal).catch((error: unknown) => {
    if (hasCode(error, 'git_failed')) return null;
    throw error;
  });
}
