import type { ForgeLink } from '../records.js';

// Times here are counted in polls. An idle hour of 120 polls adds about 100 requests to those of the two lists.

/** CI that has not shown up by then is taken to be absent, and CI that is pending for longer to be stuck. */
const UNSETTLED_FOR = { none: 10, pending: 240, passed: 0, failed: 0 };
/** A wait of n polls since CI last changed allows n / 10 between two looks. */
const PATIENCE = 10;
const CI_LOOKS = 10;
const CI_LOOKS_WHEN_WOKEN = 3;
const ISSUE_LOOKS = 3;
const EVERY = { settledCi: 3, issueUnderReview: 6, bases: 4, wholeTask: 40 };

export interface PollPlan {
  /** The pull requests whose CI is asked for. Its results do not move a pull request's time of change. */
  readonly ci: readonly ForgeLink[];
  /** The issues of tasks that were added by hand, which the list of labelled ones may lack. */
  readonly issues: readonly number[];
  readonly bases: boolean;
  /** Tasks that are read whole, for whatever a forge changes with no sign. */
  readonly tasks: readonly ForgeLink[];
}

export interface PollFacts {
  readonly round: number;
  readonly now: string;
  readonly pollSeconds: number;
  readonly woken: boolean;
}

function inTurn<Item>(items: readonly Item[], round: number, every: number, count = 1): Item[] {
  if (round % every !== 0 || items.length === 0) return [];
  const start = ((round / every) * count) % items.length;
  return [...items.slice(start), ...items.slice(0, start)].slice(0, count);
}

function ciToRead(links: readonly ForgeLink[], { round, now, pollSeconds, woken }: PollFacts): ForgeLink[] {
  const pollsSince = (time: string): number => (Date.parse(now) - Date.parse(time)) / 1000 / pollSeconds;
  const heads = links
    .flatMap((link) => {
      if (!link.ci || link.pullRequest?.state !== 'open') return [];
      const age = pollsSince(link.ci.changedAt);
      const urgency = pollsSince(link.ci.readAt) / Math.max(age, 1);
      return { link, urgency, unsettled: age < UNSETTLED_FOR[link.ci.state] };
    })
    .sort((one, other) => other.urgency - one.urgency);
  const unsettled = heads.filter((head) => head.unsettled && (woken || head.urgency >= 1 / PATIENCE));
  const turns = woken ? CI_LOOKS_WHEN_WOKEN : Number(round % EVERY.settledCi === 0);
  const settled = heads.filter((head) => !head.unsettled).slice(0, turns);
  return [...unsettled.slice(0, CI_LOOKS), ...settled].map(({ link }) => link);
}

/** What one poll asks beyond its two lists. That is bounded, however many pull requests are open. */
export function planPoll(links: readonly ForgeLink[], facts: PollFacts): PollPlan {
  const { round } = facts;
  const byHand = (hasPullRequest: boolean): number[] =>
    links.flatMap(({ issue, pullRequest }) =>
      issue?.label === null && !!pullRequest === hasPullRequest ? [issue.number] : [],
    );
  return {
    ci: ciToRead(links, facts),
    issues: [
      ...inTurn(byHand(false), round, 1, ISSUE_LOOKS),
      ...inTurn(byHand(true), round, facts.woken ? 1 : EVERY.issueUnderReview),
    ],
    bases: facts.woken || round % EVERY.bases === 0,
    tasks: inTurn(links, round, EVERY.wholeTask),
  };
}
