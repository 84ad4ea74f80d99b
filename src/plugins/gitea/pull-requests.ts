import {
  changesSince,
  type PullRequestCalls,
  ifUnreadable,
  type PullRequest,
  type PullRequestContent,
} from 'control-plane-agent/plugin';
import { z } from 'zod';
import type { RepositoryApi } from './repository-api.js';

const DRAFT = /^(\s*(WIP:|\[WIP\]))+\s*/i;
const TEMPLATES = ['', '.gitea/', '.forgejo/', '.github/'].flatMap((folder) => [
  `${folder}PULL_REQUEST_TEMPLATE.md`,
  `${folder}pull_request_template.md`,
]);

/** `label` keeps the branch's name after the branch is deleted. */
const branch = z.object({ label: z.string(), sha: z.string(), repo_id: z.number() });

const answer = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string(),
  state: z.string(),
  head: branch,
  base: branch,
  mergeable: z.boolean(),
  merged: z.boolean(),
  merge_commit_sha: z.string().nullish(),
  updated_at: z.coerce.date(),
});

function toPullRequest({
  number,
  title,
  body,
  merged,
  mergeable,
  ...found
}: z.output<typeof answer>): PullRequest {
  return {
    number,
    url: found.html_url,
    title: title.replace(DRAFT, ''),
    body,
    draft: DRAFT.test(title),
    state: merged ? 'merged' : found.state === 'open' ? 'open' : 'closed',
    head: found.head.sha,
    base: found.base.label,
    // Neither a draft nor one that is being checked is mergeable, so false does not show a conflict.
    conflicts: mergeable ? false : null,
    mergeCommit: merged ? (found.merge_commit_sha ?? null) : null,
    updatedAt: found.updated_at,
  };
}

const pullRequest = answer.transform(toPullRequest);

function toBody({ base, title, body, draft }: PullRequestContent): object {
  return { base, title: (draft ? 'WIP: ' : '') + title.replace(DRAFT, ''), body };
}

export function pullRequestCalls(gitea: RepositoryApi): PullRequestCalls {
  const { api, prefix } = gitea;

  /** Gitea cannot search by branch. */
  async function find(name: string, state: 'open' | 'closed'): Promise<PullRequest | null> {
    for await (const page of gitea.pages('/pulls', { state })) {
      const found = z
        .array(answer)
        .parse(page)
        .find(({ head, base }) => head.label === name && head.repo_id === base.repo_id);
      if (found) return toPullRequest(found);
    }
    return null;
  }

  return {
    changedPullRequests: (since) =>
      changesSince(
        since,
        gitea.pages('/pulls', { state: 'all', sort: 'recentupdate' }),
        z.array(pullRequest),
      ),

    findPullRequest: async (name) => (await find(name, 'open')) ?? find(name, 'closed'),

    pullRequest: (number) => gitea.get(`/pulls/${number}`, pullRequest),

    async openPullRequest(head, content) {
      return pullRequest.parse(
        (await api.request('POST', `${prefix}/pulls`, { body: { head, ...toBody(content) } })).body,
      );
    },

    async updatePullRequest(number, content) {
      await api.request('PATCH', `${prefix}/pulls/${number}`, { body: toBody(content) });
    },

    async closePullRequest(number) {
      await api.request('PATCH', `${prefix}/pulls/${number}`, { body: { state: 'closed' } });
    },

    async pullRequestTemplate() {
      for (const path of TEMPLATES) {
        const template = await gitea.get(`/raw/${path}`, z.string()).catch(ifUnreadable);
        if (template !== null) return template;
      }
      return null;
    },

    /** Gitea's merge "when checks succeed" is not used: it also merges what is pushed later. */
    async merge(number, { commit, method, title, message }) {
      const { status, message: reason } = await api.request('POST', `${prefix}/pulls/${number}/merge`, {
        body: { Do: method, head_commit_id: commit, MergeTitleField: title, MergeMessageField: message },
        accepts: [405, 409],
      });
      if (status === 200) return { status: 'merged' };
      return status === 409 && /head out of date/i.test(reason)
        ? { status: 'head_moved' }
        : { status: 'blocked', reason };
    },

    /** An older Gitea lets only an administrator cancel what someone else has scheduled. But it merges no draft. */
    async cancelMerge(number) {
      const path = `${prefix}/pulls/${number}`;
      if ((await api.request('DELETE', `${path}/merge`, { accepts: [403, 404] })).status !== 403) return;
      const found = await gitea.get(`/pulls/${number}`, pullRequest);
      await api.request('PATCH', path, { body: toBody({ ...found, draft: true }) });
    },
  };
}
