import {
  type ForgeIssue,
  type IssueCalls,
  ForgeFailure,
  type IssueEvent,
  sameLabel,
} from 'control-plane-agent/plugin';
import { z } from 'zod';
import { type RepositoryApi, text, user } from './repository-api.js';

const issue = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: text,
  user,
  state: z.string(),
  labels: z.array(z.union([z.string(), z.object({ name: text }).transform(({ name }) => name)])),
  updated_at: z.coerce.date(),
  pull_request: z.unknown().optional(),
});

const event = z.object({
  id: z.number(),
  event: z.string(),
  actor: user,
  created_at: z.coerce.date(),
  label: z.object({ name: text }).optional(),
});

const LAST_EDIT = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      lastEditedAt
      editor { type: __typename login ... on User { id: databaseId } ... on Bot { id: databaseId } }
    }
  }
}`;

const edited = z.object({
  repository: z.object({ issue: z.object({ lastEditedAt: z.coerce.date().nullable(), editor: user }) }),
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

export function issueCalls(github: RepositoryApi): IssueCalls {
  async function lastEvent(
    number: number,
    wanted: (each: z.output<typeof event>) => boolean,
  ): Promise<IssueEvent | null> {
    const found = (await github.list(`/issues/${number}/events`, event)).findLast(wanted);
    return found ? { id: String(found.id), user: found.actor, at: found.created_at } : null;
  }

  return {
    async labelledIssues(label) {
      const found = await github.list('/issues', issue, { state: 'open', labels: label });
      return found.filter(({ pull_request }) => !pull_request).map(toIssue);
    },

    async issue(number) {
      const found = await github.get(`/issues/${number}`, issue);
      if (found.pull_request)
        throw new ForgeFailure('refused', `Number ${number} is a pull request, not an issue.`);
      return toIssue(found);
    },

    labelling: (number, label) =>
      lastEvent(number, (each) => each.event === 'labeled' && sameLabel(each.label?.name, label)),

    async lastEdit(number) {
      const renamed = await lastEvent(number, (each) => each.event === 'renamed');
      const answer = await github.graphql(LAST_EDIT, { owner: github.owner, name: github.name, number });
      const { lastEditedAt: at, editor } = edited.parse(answer).repository.issue;
      return at && !(renamed && renamed.at > at) ? { id: at.toISOString(), user: editor, at } : renamed;
    },
  };
}
