import type { RepositoryConfig } from '../../config/profile.js';
import { type DiffEntry, parseRawDiff, RAW_DIFF } from '../../git/raw-diff.js';
import { defaultBase, wasDefault } from '../../mirror/base.js';
import type { Mirror } from '../../mirror/mirror.js';
import type { RemoteAddress } from '../../mirror/remote-address.js';
import type { PushResult } from '../../mirror/remote-push.js';
import type { Remote } from '../../mirror/remote.js';
import { assertUpdatable, dirtyCheckout, updatingCheckout } from './local-checkout.js';
import { MergeError } from './merge-error.js';
import type { MergeRequest } from './merge-request.js';
import { pullRequestUrl } from './pull-request-url.js';
import type { TaskOrigin } from '../../workspace/task-origins.js';

export interface Merging extends MergeRequest {
  readonly config: RepositoryConfig;
  readonly mirror: Mirror;
  readonly forge: Remote;
  readonly address: RemoteAddress;
  readonly origin: TaskOrigin;
  readonly signal: AbortSignal;
}

/** The two branches as the forge has them now. */
export interface Tips {
  /** Not the one that was asked for, if the default branch has been renamed. */
  readonly targetName: string;
  readonly target: string;
  readonly branch: string | undefined;
}

export type FailedPush = Exclude<PushResult, { status: 'pushed' }>;

export async function fetchTips({ mirror, forge, branch, target, origin, signal }: Merging): Promise<Tips> {
  const { branches } = await forge.fetch([branch, target], signal);
  const tip = branches.get(target);
  if (tip) return { targetName: target, target: tip, branch: branches.get(branch) };
  // Work for any other branch that is gone was never meant for the default one.
  const renamed =
    (origin.followsDefault || wasDefault(mirror, target)) && (await defaultBase(mirror, forge, signal));
  if (!renamed || !renamed.branch)
    throw new MergeError('target_not_found', `The forge has no branch ${target}.`);
  return { targetName: renamed.branch, target: renamed.commit, branch: branches.get(branch) };
}

/** Moves the target from the fetched tip to `commit`, and from no other. */
export async function pushMerged(commit: string, tips: Tips, merging: Merging): Promise<PushResult> {
  const { mirror, forge, address, signal } = merging;
  const changes = async (): Promise<DiffEntry[]> =>
    parseRawDiff(await mirror.bytes(['diff-tree', ...RAW_DIFF, tips.target, commit]));
  if (address.localPath) await assertUpdatable(address.localPath, tips.targetName, changes);
  const config = address.localPath ? updatingCheckout(forge.remote) : [];
  return forge.push(commit, tips.targetName, { expected: tips.target, base: tips.target, config, signal });
}

export function pushError(
  { status, detail }: FailedPush,
  { targetName }: Tips,
  { address, branch }: Merging,
): MergeError {
  if (status !== 'refused')
    return new MergeError('git_unavailable', `The merge could not be pushed: ${detail}`);
  const url = pullRequestUrl(address, branch, targetName);
  return (
    dirtyCheckout(detail, targetName) ??
    new MergeError(
      'push_rejected',
      `The forge refused the merge into ${targetName}: ${detail}`,
      url ? { pullRequestUrl: url } : undefined,
    )
  );
}
