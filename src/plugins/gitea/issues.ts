import {
  type ForgeIssue,
  type IssueCalls,
  ForgeFailure,
  type IssueEvent,
  sameLabel,
} from 'control-plane-agent/plugin';
import { z } from 'zod';
import { listOf, type RepositoryApi, user } from './repository-api.js';

const label = z.object({ name: z.string() }).transform(({ name }) => name);

const issue = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string(),
  user,
  state: z.string(),
  labels: listOf(label),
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
  async function lastEvent(
    number: number,
    wanted: (each: z.output<typeof event>) => boolean,
  ): Promise<IssueEvent | null> {
    const found = (await gitea.get(`/issues/${number}/timeline`, listOf(event))).findLast(wanted);
    return found ? { id: String(found.id), user: found.user, at: found.created_at } : null;
  }

  return {
    /** For a label that the repository lacks, Gitea answers with every issue. */
    async labelledIssues(name) {
      const found = await gitea.list('/issues', issue, { type: 'issues', state: 'open', labels: name });
      return found.filter(({ labels }) => labels.some((each) => sameLabel(each, name))).map(toIssue);
    },

    async issue(number) {
      const found = await gitea.get(`/issues/${number}`, issue);
      if (found.pull_request)
        throw new ForgeFailure('refused', `Number ${number} is a pull request, not an issue.`);
      return toIssue(found);
    },

    labelling: (number, name) =>
      lastEvent(
        number,
        ({ type, body, label }) => type === 'label' && body === '1' && sameLabel(label ?? undefined, name),
      ),

    /** An edit of the text leaves no event. */
    lastEdit: (number) => lastEvent(number, ({ type }) => type === 'change_title'),
  };
}
