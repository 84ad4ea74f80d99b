import { Injectable } from '@nestjs/common';
import { ifUnreadable } from '../../../adapter/api/forge-helpers.js';
import { Settings } from '../../../config/settings.js';
import { CodedError } from '../../../errors/errors.js';
import { Branches } from '../branches.js';
import type { ForgeSession } from '../forge-session.js';
import { awaitsRewrite } from '../links.js';
import type { ForgeCursor, ForgeLink } from '../records.js';
import { ciDigest } from '../sync/ci.js';
import type { PollPlan } from './poll-plan.js';

type Times = Record<string, string>;

export interface Changes {
  readonly issues: readonly number[];
  readonly pullRequests: readonly number[];
  /** Those whose CI has changed, or whose base was rewritten, or has moved into a conflict or out of one. */
  readonly tasks: readonly ForgeLink[];
  readonly cursor: Pick<ForgeCursor, 'since' | 'seen' | 'bases'>;
}

const timesOf = (items: readonly { number: number; updatedAt: Date }[]): Times =>
  Object.fromEntries(items.map(({ number, updatedAt }) => [number, updatedAt.toISOString()]));

const differing = (numbers: Iterable<string>, before: Times, now: Times): number[] =>
  [...new Set(numbers)].filter((number) => before[number] !== now[number]).map(Number);

/** Finds out, in as few requests as can be, which issues and pull requests are worth reading. */
@Injectable()
export class ChangeFinder {
  constructor(
    private readonly branches: Branches,
    private readonly settings: Settings,
  ) {}

  async find(
    session: ForgeSession,
    cursor: ForgeCursor,
    links: readonly ForgeLink[],
    plan: PollPlan,
  ): Promise<Changes> {
    const { seen } = cursor;
    const issue = await this.issueTimes(session, seen.issue, links, plan);
    const followsPulls = this.settings.forge.pullRequests || links.some(({ pullRequest }) => pullRequest);
    const pull_request = followsPulls
      ? timesOf(await session.calls.changedPullRequests(new Date(cursor.since)))
      : {};
    const pullRequests = differing(Object.keys(pull_request), seen.pull_request, pull_request);
    const [bases, conflicting] =
      plan.bases || pullRequests.length > 0
        ? await this.movedBases(session, cursor.bases, links)
        : [cursor.bases, []];
    // Only what the poll before this one saw is passed over, so each stretch of time is asked for twice.
    const passed = Object.values(seen.pull_request).map((time) =>
      new Date(Date.parse(time) + 1).toISOString(),
    );
    return {
      issues: differing([...Object.keys(seen.issue), ...Object.keys(issue)], seen.issue, issue),
      pullRequests,
      tasks: [...(await this.changedCi(session, plan.ci)), ...conflicting],
      cursor: {
        since: [cursor.since, ...passed].sort().at(-1) ?? cursor.since,
        seen: { issue, pull_request },
        bases,
      },
    };
  }

  private async issueTimes(
    { calls }: ForgeSession,
    before: Times,
    links: readonly ForgeLink[],
    plan: PollPlan,
  ): Promise<Times> {
    const label = this.settings.forge.issueLabel;
    const times = label ? timesOf(await calls.labelledIssues(label)) : {};
    for (const { issue } of links) {
      if (issue?.label !== null || times[issue.number]) continue;
      const found = plan.issues.includes(issue.number)
        ? await calls.issue(issue.number).catch(ifUnreadable)
        : null;
      const time = found?.updatedAt.toISOString() ?? before[issue.number];
      if (time) times[issue.number] = time;
    }
    return times;
  }

  private async changedCi({ calls }: ForgeSession, links: readonly ForgeLink[]): Promise<ForgeLink[]> {
    const changed: ForgeLink[] = [];
    for (const link of links) {
      const { pullRequest, ci } = link;
      const checks = pullRequest && (await calls.checks(pullRequest).catch(ifUnreadable));
      if (checks && ciDigest(pullRequest.head, checks) !== ci?.digest) changed.push(link);
    }
    return changed;
  }

  /** A push to the base changes no pull request, so git is asked. Its failure leaves the question to the next time. */
  private async movedBases(
    { repository }: ForgeSession,
    before: Times,
    links: readonly ForgeLink[],
  ): Promise<[Times, ForgeLink[]]> {
    const open = links.flatMap((link) =>
      link.pullRequest?.state === 'open' ? { link, ...link.pullRequest } : [],
    );
    // Nor does a push to the branch of a closed one.
    const closed = links.filter(awaitsRewrite);
    const branchesOf = ({ handIn }: ForgeLink): string[] => (handIn ? [handIn.branch, handIn.base] : []);
    const names = [...new Set([...open.map(({ base }) => base), ...closed.flatMap(branchesOf)])];
    if (names.length === 0) return [before, []];
    try {
      const tips = await this.branches.tips(repository, names);
      const changed = closed.filter((link) =>
        branchesOf(link).some((name) => (tips.get(name) ?? '') !== before[name]),
      );
      for (const { link, head, base } of open) {
        const tip = tips.get(base);
        if (!tip || tip === before[base]) continue;
        if (
          (await this.branches.wasRewritten(repository, before[base] ?? tip, tip)) ||
          ((await this.branches.conflicts(repository, head, tip)) !== null) !== link.conflicts
        )
          changed.push(link);
      }
      return [Object.fromEntries(names.map((name) => [name, tips.get(name) ?? ''])), changed];
    } catch (error) {
      if (!(error instanceof CodedError)) throw error;
      return [before, []];
    }
  }
}
