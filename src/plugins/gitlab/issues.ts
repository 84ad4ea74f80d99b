import { type ForgeIssue, type IssueCalls, type IssueEvent, sameLabel } from 'control-plane-agent/plugin';
import { z } from 'zod';
import { notesOf } from './comments.js';
import { type ProjectApi, text, user } from './project-api.js';

const issue = z
  .object({
    iid: z.number(),
    web_url: z.string(),
    title: z.string(),
    description: text,
    author: user,
    state: z.string(),
    labels: z.array(z.string()),
    updated_at: z.coerce.date(),
  })
  .transform(({ iid, web_url, title, description, author, state, labels, updated_at }): ForgeIssue => ({
    number: iid,
    url: web_url,
    title,
    body: description,
    author,
    open: state === 'opened',
    labels,
    updatedAt: updated_at,
  }));

const labelEvent = z.object({
  id: z.number(),
  user,
  created_at: z.coerce.date(),
  action: z.string(),
  label: z.object({ name: z.string() }).nullable(),
});

/** GitLab tells of an edit only in a system note. */
const EDIT = /^(<p>)?changed (the description|title from)/;

const latest = (events: IssueEvent[]): IssueEvent | null =>
  events.toSorted((one, other) => one.at.getTime() - other.at.getTime()).at(-1) ?? null;

export function issueCalls(gitlab: ProjectApi): IssueCalls {
  return {
    labelledIssues: (label) => gitlab.list('/issues', issue, { state: 'opened', labels: label }),

    issue: (number) => gitlab.get(`/issues/${number}`, issue),

    async labelling(number, label) {
      const events = await gitlab.list(`/issues/${number}/resource_label_events`, labelEvent);
      const added = events.filter((each) => each.action === 'add' && sameLabel(each.label?.name, label));
      return latest(added.map(({ id, user, created_at }) => ({ id: String(id), user, at: created_at })));
    },

    async lastEdit(number) {
      const edits = (await notesOf(gitlab, { kind: 'issue', number })).filter(
        ({ system, body }) => system && EDIT.test(body),
      );
      return latest(
        edits.map(({ id, author, updated_at }) => ({ id: String(id), user: author, at: updated_at })),
      );
    },
  };
}
