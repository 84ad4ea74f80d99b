import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import PQueue from 'p-queue';
import type { RepositoryConfig } from '../../config/profile.js';
import { CodedError, hasCode } from '../../errors/errors.js';
import { Git, type GitOptions } from '../../git/git.js';
import { type Base, resolveBase } from '../../mirror/base.js';
import { baseDrift } from '../../mirror/history/base-drift.js';
import { HistoryRepositories } from '../../mirror/history/history-repository.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import type { Mirror } from '../../mirror/mirror.js';
import type { BaseStanding } from '../../protocol/ext.js';
import { purgedIn } from '../../mirror/history/purged-commits.js';
import { ApiError, conflict } from '../http/api-error.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { changedFiles, wholePatch } from './changed-files.js';
import { commitIn, type CommitRecord, type HandedIn, readHandedIn } from './handed-in.js';
import { KnownRepositories } from './known-repositories.js';
import { reviewBase } from './review-base.js';
import type { Diff } from './diff-views.js';

const AT_ONCE = 4;
const WAITING = 32;
export const DIFF_SECONDS = 60;

interface Fetched {
  mirror: Mirror;
  target: Base;
  /** What the work was built on, if the target no longer has it. The merge leaves that out. */
  purged: string[];
}

/** Computes what a `commit` artifact would change in its target, in a mirror of the server's own. */
@Injectable()
export class Diffs implements OnModuleDestroy {
  private readonly queue = new PQueue({ concurrency: AT_ONCE });
  private readonly closing = new AbortController();

  constructor(
    private readonly repositories: KnownRepositories,
    private readonly mirrors: MirrorRegistry,
    private readonly histories: HistoryRepositories,
    private readonly git: Git,
  ) {}

  /** With `reviewed`, only what the task has changed since that commit. */
  of(uow: UnitOfWork, record: CommitRecord, reviewed?: CommitRecord): Promise<Diff> {
    return this.compare(uow, record, async (fetched, handedIn) => {
      const { base: whole, commit, location } = await this.rangeOf(fetched, handedIn);
      const base = reviewed ? await this.withReviewed(fetched.mirror, whole, commitIn(reviewed)) : whole;
      const files = await changedFiles(this.git, base, commit, location);
      return { base, commit, stale: fetched.target.staleBecause !== null, ...files };
    });
  }

  patchOf(uow: UnitOfWork, record: CommitRecord): Promise<{ base: string; commit: string; patch: Buffer }> {
    return this.compare(uow, record, async (fetched, handedIn) => {
      const { base, commit, location } = await this.rangeOf(fetched, handedIn);
      return { base, commit, patch: await wholePatch(this.git, base, commit, location) };
    });
  }

  standingOf(uow: UnitOfWork, record: CommitRecord): Promise<BaseStanding> {
    return this.compare(uow, record, async ({ mirror, target, purged }, { commit }) => {
      const drift = await this.histories.with(mirror, { signal: this.closing.signal }, (history) =>
        baseDrift(history, commit, target.commit, purged),
      );
      return {
        ...drift,
        branch: target.branch,
        rewritten: purged.length > 0,
        stale: target.staleBecause !== null,
      };
    });
  }

  onModuleDestroy(): void {
    this.closing.abort();
  }

  private async rangeOf(
    { mirror, target, purged }: Fetched,
    { commit, recordedBase }: HandedIn,
  ): Promise<{ base: string; commit: string; location: GitOptions }> {
    const shared = await reviewBase(mirror, commit, target.commit, recordedBase);
    const base =
      purged.length > 0 ? await this.together(mirror, [...purged, ...(shared ? [shared] : [])]) : shared;
    if (!base) throw conflict('no_merge_base', 'The commit shares no history with its target branch.');
    const location = { gitDir: mirror.gitDir, timeoutSeconds: DIFF_SECONDS, signal: this.closing.signal };
    return { base, commit, location };
  }

  /** The reviewed commit on today's base, so that what the agent merged in from the target does not show. */
  private async withReviewed(mirror: Mirror, base: string, reviewed: string): Promise<string> {
    if (await mirror.obtain(reviewed, this.closing.signal)) return this.together(mirror, [base, reviewed]);
    throw conflict(
      'commit_not_found',
      `The forge no longer has the reviewed commit ${reviewed.slice(0, 12)}.`,
    );
  }

  /** A commit with all that these have. What a branch has beyond it is the task's own. */
  private together(mirror: Mirror, commits: readonly string[]): Promise<string> {
    return this.histories.with(mirror, { signal: this.closing.signal }, async (history) => {
      const [first = '', ...others] = (await history.run('merge-base', '--independent', ...commits)).split(
        '\n',
      );
      let all = first;
      for (const other of others) {
        const tree = await history.preferring(other, await history.merge(all, other));
        all = await history.run('commit-tree', tree, '-p', all, '-p', other, '-m', 'Base');
      }
      return all;
    });
  }

  private async compare<Result>(
    uow: UnitOfWork,
    artifact: CommitRecord,
    compute: (fetched: Fetched, handedIn: HandedIn) => Promise<Result>,
  ): Promise<Result> {
    const handedIn = await readHandedIn(uow, artifact);
    if (this.queue.size >= WAITING)
      throw new ApiError(429, 'too_many_diffs', 'Too many diffs are waiting. Try again.');
    try {
      const repository = await this.repositories.of(uow, artifact);
      return await this.queue.add(async () => compute(await this.fetch(repository, handedIn), handedIn));
    } catch (error) {
      if (error instanceof ApiError || !(error instanceof CodedError)) throw error;
      throw new ApiError(502, 'repository_unreadable', error.message);
    }
  }

  private async fetch({ source, baseRef }: RepositoryConfig, handedIn: HandedIn): Promise<Fetched> {
    const { commit, branch: taskBranch, target: name, origin } = handedIn;
    const { signal } = this.closing;
    const mirror = await this.mirrors.open(source, signal);
    const request = { ref: name ?? baseRef, branchOnly: name !== undefined, taskBranch, signal };
    const target = await resolveBase(mirror, request).catch((error: unknown) => {
      if (!origin.followsDefault || !hasCode(error, 'base_not_found')) throw error;
      return resolveBase(mirror, { ref: 'HEAD', taskBranch, signal });
    });
    if (!(await mirror.obtain(commit, signal))) {
      const cause = target.staleBecause
        ? `The forge does not answer. ${target.staleBecause}`
        : 'The forge does not have it.';
      throw conflict('commit_not_found', `The server cannot get commit ${commit.slice(0, 12)}. ${cause}`);
    }
    return { mirror, target, purged: await purgedIn(mirror, commit, origin.bases, target.commit) };
  }
}
