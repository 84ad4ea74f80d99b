import {
  type ForgeIssue,
  type IssueCalls,
  ForgeFailure,
  type IssueEvent,
  sameLabel,
} from 'control-plane-agent/plugin';
import { z } from 'zod';
import { listOf, type RepositoryApi, user } from './repository-api.js';

/** An event and the time of change that it causes are stamped one after the other. */
const STAMP_GAP_MS = 2000;

const label = z.object({ name: z.string() }).transform(({ name }) => name);

const issue = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string(),
  user,
  state: z.string(),
  labels: listOf(label),
  created_at: z.coerce.date(),
  updated_at: z.coerce.date(),
  pull_request: z.unknown().optional(),
});

const event = z.object({
  id: z.number(),
  type: z.string(),
  body: z.string(),
  user,
  created_at: z.coerce.date(),
  label: label.nullish(),
});

type Event = z.output<typeof event>;

const toEvent = (found: Event | undefined): IssueEvent | null =>
  found ? { id: String(found.id), user: found.user, at: found.created_at } : null;

function toIssue({
  number,
  html_url,
  title,
  body,
  user,
  state,
  labels,
  updated_at,
}: z.output<typeof issue>): ForgeIssue {
  return {
    number,
    url: html_url,
    title,
    body,
    author: user,
    open: state === 'open',
    labels,
    updatedAt: updated_at,
  };
}

export function issueCalls(gitea: RepositoryApi): IssueCalls {
  /** The timeline is read whole: Gitea drops hidden events from a page, so a short one need not be the last. */
  const timeline = (number: number): Promise<Event[]> =>
    gitea.get(`/issues/${number}/timeline`, listOf(event));

  return {
    /** For a label that the repository lacks, Gitea answers with every issue. For two of one name, with those that have both. */
    async labelledIssues(name) {
      const [labels = name, twin] = (await gitea.list('/labels', label)).filter((each) =>
        sameLabel(each, name),
      );
      const found = await gitea.list('/issues', issue, {
        type: 'issues',
        state: 'open',
        ...(!twin && { labels }),
      });
      return found.filter(({ labels }) => labels.some((each) => sameLabel(each, name))).map(toIssue);
    },

    async issue(number) {
      const found = await gitea.get(`/issues/${number}`, issue);
      if (found.pull_request)
        throw new ForgeFailure('refused', `Number ${number} is a pull request, not an issue.`);
      return toIssue(found);
    },

    labelling: async (number, name) =>
      toEvent(
        (await timeline(number)).findLast(
          ({ type, body, label }) => type === 'label' && body === '1' && sameLabel(label ?? undefined, name),
        ),
      ),

    /**
     * An edit of the text leaves no event, and only moves the time of change. A move that neither a label nor
     * another's event explains is put down to the author, who alone can edit without the right to write.
     * The author's own comments explain nothing, since an edit could hide behind one.
     */
    async lastEdit(number) {
      const { user: author, created_at, updated_at: at } = await gitea.get(`/issues/${number}`, issue);
      const events = await timeline(number);
      const explained =
        events.findLast(({ type, user }) => type === 'label' || user.id !== author.id)?.created_at ??
        created_at;
      if (+at - +explained > STAMP_GAP_MS) return { id: at.toISOString(), user: author, at };
      return toEvent(events.findLast(({ type }) => type === 'change_title'));
    },
  };
}
