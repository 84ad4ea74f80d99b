import { Injectable } from '@nestjs/common';
import { ForgeFailure } from '../../adapter/api/forge-api.js';
import { Log } from '../../logging/log.js';
import { baseDrift } from '../../mirror/history/base-drift.js';
import { HistoryRepositories } from '../../mirror/history/history-repository.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { hasChange } from '../../publish/merge/merged-commit.js';
import { notIn, purgedIn } from '../../mirror/history/purged-commits.js';
import type { FollowedRepository } from './followed-repositories.js';

/** Asks git what a forge's API tells late or not at all: where a branch is, and what a merge of it would do. */
@Injectable()
export class Branches {
  constructor(
    private readonly mirrors: MirrorRegistry,
    private readonly histories: HistoryRepositories,
    private readonly log: Log,
  ) {}

  async tips({ config }: FollowedRepository, names: readonly string[]): Promise<ReadonlyMap<string, string>> {
    const { forge } = await this.mirrors.open(config.source);
    return (await forge?.fetch(names))?.branches ?? new Map();
  }

  /** The files in which a merge would conflict; null when it would be clean. */
  async conflicts(
    { config }: FollowedRepository,
    head: string,
    base: string,
  ): Promise<readonly string[] | null> {
    const mirror = await this.mirrors.open(config.source);
    if (!(await mirror.obtain(head)) || (await mirror.isAncestor(base, head))) return null;
    return (await this.histories.with(mirror, {}, (history) => baseDrift(history, head, base))).conflicts;
  }

  /** The newest commit that `head` has from one of `formerBases`, and that the base no longer has. */
  async purged(
    { config }: FollowedRepository,
    head: string,
    formerBases: readonly string[],
    base: string,
  ): Promise<string | null> {
    const mirror = await this.mirrors.open(config.source);
    return (await purgedIn(mirror, head, formerBases, base))[0] ?? null;
  }

  /** Whether a branch that has moved from `earlier` to `tip` has lost commits on the way. */
  async wasRewritten({ config }: FollowedRepository, earlier: string, tip: string): Promise<boolean> {
    return (await notIn(await this.mirrors.open(config.source), [earlier], [tip])).length > 0;
  }

  /** A branch that has moved on from `mergedTip` stays, unless the base has all of it too. */
  async deleteMerged(
    repository: FollowedRepository,
    branch: string,
    base: string,
    mergedTip: string,
  ): Promise<void> {
    const mirror = await this.mirrors.open(repository.config.source);
    const tips = await this.tips(repository, [branch, base]);
    const [commit, target] = [tips.get(branch), tips.get(base)];
    if (!commit || !target || !mirror.forge) return;
    const isMerged =
      commit === mergedTip ||
      (await this.histories.with(mirror, {}, (history) =>
        hasChange(history, { target, commit, purged: [] }),
      ));
    const result = isMerged ? await mirror.forge.deleteBranch(branch, commit) : null;
    if (result?.status === 'pushed') return;
    if (result?.status === 'unreachable') throw new ForgeFailure('unavailable', result.detail);
    this.log.warn('The merged branch stays', {
      branch,
      detail: result?.detail ?? 'It has commits that were not merged.',
    });
  }
}
