import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import PQueue from 'p-queue';
import type { RepositoryConfig } from '../../config/profile.js';
import { CodedError } from '../../errors/errors.js';
import { Git } from '../../git/git.js';
import { isBranchName, isObjectId } from '../../git/ref-names.js';
import { resolveBase } from '../../mirror/base.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { ApiError, conflict, unprocessable } from '../http/api-error.js';
import type { StoredArtifact } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { changedFiles } from './changed-files.js';
import { KnownRepositories } from './known-repositories.js';
import { reviewBase } from './review-base.js';
import type { Diff } from './views.js';

const AT_ONCE = 4;
const WAITING = 32;
const DIFF_SECONDS = 60;

interface HandedIn {
  commit: string;
  branch: string | undefined;
  target: string | undefined;
  /** The base that its run named. */
  recordedBase: string | null;
}

const asCommit = (value: unknown): string | null =>
  typeof value === 'string' && isObjectId(value) ? value : null;

function asBranch(value: unknown, field: string): string | undefined {
  if (value == null || (typeof value === 'string' && isBranchName(value))) return value ?? undefined;
  throw unprocessable('invalid_commit_artifact', `The artifact's ${field} is not a branch name.`);
}

async function readHandedIn(uow: UnitOfWork, { type, metadata, runId }: StoredArtifact): Promise<HandedIn> {
  const commit = type === 'commit' && asCommit(metadata.commit);
  if (!commit)
    throw unprocessable('invalid_commit_artifact', 'The artifact does not name a commit by its full id.');
  const checkpoints = runId ? await uow.checkpoints.all({ runId }, { oldestFirst: true, limit: 20 }) : [];
  const workspace = checkpoints.find(({ kind }) => kind === 'execution.workspace')?.data;
  return {
    commit,
    branch: asBranch(metadata.branch, 'branch'),
    target: asBranch(metadata.targetBranch, 'targetBranch'),
    recordedBase: asCommit(workspace?.baseRevision) ?? asCommit(workspace?.baseCommit),
  };
}

/** Computes what a `commit` artifact would change in its target, in a mirror of the server's own. */
@Injectable()
export class Diffs implements OnModuleDestroy {
  private readonly queue = new PQueue({ concurrency: AT_ONCE });
  private readonly closing = new AbortController();

  constructor(
    private readonly repositories: KnownRepositories,
    private readonly mirrors: MirrorRegistry,
    private readonly git: Git,
  ) {}

  async of(uow: UnitOfWork, artifactId: string): Promise<Diff> {
    const artifact = await uow.artifacts.get(artifactId);
    const handedIn = await readHandedIn(uow, artifact);
    if (this.queue.size >= WAITING)
      throw new ApiError(429, 'too_many_diffs', 'Too many diffs are waiting. Try again.');
    try {
      const repository = await this.repositories.of(uow, artifact);
      return await this.queue.add(() => this.compute(repository, handedIn));
    } catch (error) {
      if (error instanceof ApiError || !(error instanceof CodedError)) throw error;
      throw new ApiError(502, 'repository_unreadable', error.message);
    }
  }

  onModuleDestroy(): void {
    this.closing.abort();
  }

  private async compute({ source, baseRef }: RepositoryConfig, handedIn: HandedIn): Promise<Diff> {
    const { commit, branch, target, recordedBase } = handedIn;
    const { signal } = this.closing;
    const mirror = await this.mirrors.open(source, signal);
    const request = { ref: target ?? baseRef, branchOnly: target !== undefined, taskBranch: branch, signal };
    const { commit: tip, staleBecause } = await resolveBase(mirror, request);
    if (!(await mirror.obtain(commit, signal))) {
      const cause = staleBecause
        ? `The forge does not answer. ${staleBecause}`
        : 'The forge does not have it.';
      throw conflict('commit_not_found', `The server cannot get commit ${commit.slice(0, 12)}. ${cause}`);
    }
    const base = await reviewBase(mirror, commit, tip, recordedBase);
    if (!base) throw conflict('no_merge_base', 'The commit shares no history with its target branch.');
    const location = { gitDir: mirror.gitDir, timeoutSeconds: DIFF_SECONDS, signal };
    return {
      base,
      commit,
      stale: staleBecause !== null,
      ...(await changedFiles(this.git, base, commit, location)),
    };
  }
}
