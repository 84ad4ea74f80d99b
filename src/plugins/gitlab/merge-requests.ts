import {
  changesSince,
  type PullRequestCalls,
  ifUnreadable,
  type PullRequest,
  type PullRequestContent,
} from 'control-plane-agent/plugin';
import { z } from 'zod';
import { type ProjectApi, text } from './project-api.js';

const DRAFT = /^(\s*(draft:|\[draft\]|\(draft\)))+\s*/i;
const UNDECIDED = ['checking', 'unchecked', 'preparing'];

const answer = z.object({
  iid: z.number(),
  web_url: z.string(),
  title: z.string(),
  description: text,
  state: z.string(),
  sha: text,
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  has_conflicts: z.boolean().default(false),
  detailed_merge_status: z.string().default('unchecked'),
  merge_when_pipeline_succeeds: z.boolean().default(false),
  merge_commit_sha: z.string().nullish(),
  squash_commit_sha: z.string().nullish(),
  updated_at: z.coerce.date(),
});

function toPullRequest({ state, title, sha, ...found }: z.output<typeof answer>): PullRequest {
  return {
    number: found.iid,
    url: found.web_url,
    title: title.replace(DRAFT, ''),
    body: found.description,
    draft: DRAFT.test(title),
    // `locked` lasts for as long as a merge takes.
    state: state === 'merged' || state === 'closed' ? state : 'open',
    head: sha,
    base: found.target_branch,
    conflicts: UNDECIDED.includes(found.detailed_merge_status) ? null : found.has_conflicts,
    mergeCommit: state === 'merged' ? (found.merge_commit_sha ?? found.squash_commit_sha ?? sha) : null,
    updatedAt: found.updated_at,
  };
}

const mergeRequest = answer.transform(toPullRequest);

function toBody({ base, title, body, draft }: PullRequestContent): object {
  return {
    target_branch: base,
    title: (draft ? 'Draft: ' : '') + title.replace(DRAFT, ''),
    description: body,
  };
}

export function mergeRequestCalls(gitlab: ProjectApi): PullRequestCalls {
  return {
    changedPullRequests: (since) =>
      changesSince(
        since,
        gitlab.pages('/merge_requests', { state: 'all', order_by: 'updated_at', sort: 'desc' }),
        z.array(mergeRequest),
      ),

    async findPullRequest(branch) {
      const id = await gitlab.id();
      const all = await gitlab.list('/merge_requests', answer, { state: 'all', source_branch: branch });
      // A fork may have a branch of the same name.
      const own = all.filter(({ source_project_id }) => source_project_id === id).map(toPullRequest);
      return own.find(({ state }) => state === 'open') ?? own[0] ?? null;
    },

    pullRequest: (number) => gitlab.get(`/merge_requests/${number}`, mergeRequest),

    async openPullRequest(branch, content) {
      const opened = await gitlab.request('POST', '/merge_requests', {
        body: { source_branch: branch, ...toBody(content) },
      });
      return mergeRequest.parse(opened.body);
    },

    async updatePullRequest(number, content) {
      await gitlab.request('PUT', `/merge_requests/${number}`, { body: toBody(content) });
    },

    async closePullRequest(number) {
      await gitlab.request('PUT', `/merge_requests/${number}`, { body: { state_event: 'close' } });
    },

    async pullRequestTemplate() {
      const project = await gitlab.get('', z.object({ merge_requests_template: text }));
      if (project.merge_requests_template) return project.merge_requests_template;
      const listed = await gitlab
        .list('/templates/merge_requests', z.object({ key: z.string() }))
        .catch(ifUnreadable);
      const key = listed?.find((each) => each.key.toLowerCase() === 'default')?.key;
      return key
        ? (await gitlab.get(`/templates/merge_requests/${key}`, z.object({ content: text }))).content
        : null;
    },

    /** Between a merge commit and a fast-forward, the project's own setting decides. */
    async merge(number, { commit, method, title, message }) {
      const words = `${title}\n\n${message}`;
      const { status, message: said } = await gitlab.request('PUT', `/merge_requests/${number}/merge`, {
        body: {
          sha: commit,
          squash: method === 'squash',
          merge_commit_message: words,
          squash_commit_message: words,
        },
        accepts: [401, 405, 406, 409, 422],
      });
      if (status === 200) return { status: 'merged' };
      if (status === 409) return { status: 'head_moved' };
      // The refusal itself names no rule. With a token that is really wrong, this call fails.
      const { detailed_merge_status: rule } = await gitlab.get(`/merge_requests/${number}`, answer);
      if (status === 401)
        return { status: 'blocked', reason: "The token's account may not merge into this branch." };
      return {
        status: 'blocked',
        reason: rule === 'mergeable' ? said : `The merge request's status is ${rule}.`,
      };
    },

    /** The flag and the call serve every kind of auto-merge, merge trains too. */
    async cancelMerge(number) {
      const path = `/merge_requests/${number}`;
      if ((await gitlab.get(path, answer)).merge_when_pipeline_succeeds)
        await gitlab.request('POST', `${path}/cancel_merge_when_pipeline_succeeds`, {});
    },
  };
}
