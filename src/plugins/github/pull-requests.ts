import {
  changesSince,
  ForgeFailure,
  type PullRequestCalls,
  type MergeOutcome,
  type PullRequest,
} from 'control-plane-agent/plugin';
import { z } from 'zod';
import { type RepositoryApi, text } from './repository-api.js';

const answer = z.object({
  number: z.number(),
  node_id: z.string(),
  html_url: z.string(),
  title: z.string(),
  body: text,
  state: z.string(),
  draft: z.boolean().default(false),
  head: z.object({ sha: z.string() }),
  base: z.object({ ref: z.string() }),
  mergeable: z.boolean().nullish(),
  merged_at: z.string().nullable(),
  merge_commit_sha: z.string().nullish(),
  updated_at: z.coerce.date(),
});

const pullRequest = answer.transform(({ number, title, body, draft, ...found }): PullRequest => ({
  number,
  title,
  body,
  draft,
  url: found.html_url,
  state: found.merged_at ? 'merged' : found.state === 'open' ? 'open' : 'closed',
  head: found.head.sha,
  base: found.base.ref,
  conflicts: found.mergeable == null ? null : !found.mergeable,
  // Before the merge this names a trial merge.
  mergeCommit: found.merged_at ? (found.merge_commit_sha ?? null) : null,
  updatedAt: found.updated_at,
}));

const TEMPLATES = `query ($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { pullRequestTemplates { filename body } }
}`;
const templates = z.object({
  repository: z.object({
    pullRequestTemplates: z.array(z.object({ filename: text, body: text })).nullable(),
  }),
});
const TO_DRAFT =
  'mutation ($id: ID!) { convertPullRequestToDraft(input: { pullRequestId: $id }) { clientMutationId } }';
const TO_READY =
  'mutation ($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }';
const ENQUEUE = `mutation ($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}`;
const PENDING_MERGE = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) { id mergeQueueEntry { id } autoMergeRequest { enabledAt } }
  }
}`;
const pendingMerge = z.object({
  repository: z.object({
    pullRequest: z.object({ id: z.string(), mergeQueueEntry: z.unknown(), autoMergeRequest: z.unknown() }),
  }),
});
const DEQUEUE = 'mutation ($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }';
const NO_AUTO_MERGE =
  'mutation ($id: ID!) { disablePullRequestAutoMerge(input: { pullRequestId: $id }) { clientMutationId } }';

/** Some plans have no drafts in private repositories. */
const lacksDrafts = (error: unknown): boolean =>
  error instanceof ForgeFailure && /draft pull requests are not supported/i.test(error.message);

export function pullRequestCalls(github: RepositoryApi): PullRequestCalls {
  const { api, prefix, owner, name } = github;

  async function enqueue(number: number, head: string): Promise<MergeOutcome> {
    const { node_id: id } = await github.get(`/pulls/${number}`, answer);
    try {
      await github.graphql(ENQUEUE, { id, head });
    } catch (error) {
      if (!(error instanceof ForgeFailure && error.kind === 'refused')) throw error;
      if (!/already in the queue/i.test(error.message)) return { status: 'blocked', reason: error.message };
    }
    return { status: 'queued' };
  }

  return {
    changedPullRequests: (since) =>
      changesSince(
        since,
        github.pages('/pulls', { state: 'all', sort: 'updated', direction: 'desc' }),
        z.array(pullRequest),
      ),

    async findPullRequest(branch) {
      const found = await github.list('/pulls', pullRequest, { state: 'all', head: `${owner}:${branch}` });
      return found.find(({ state }) => state === 'open') ?? found[0] ?? null;
    },

    pullRequest: (number) => github.get(`/pulls/${number}`, pullRequest),

    async openPullRequest(head, { base, title, body, draft }) {
      const open = async (asDraft: boolean): Promise<PullRequest> =>
        pullRequest.parse(
          (
            await api.request('POST', `${prefix}/pulls`, {
              body: { head, base, title, body, draft: asDraft },
            })
          ).body,
        );
      return open(draft).catch((error: unknown) => {
        if (draft && lacksDrafts(error)) return open(false);
        throw error;
      });
    },

    async updatePullRequest(number, { base, title, body, draft }) {
      const updated = answer.parse(
        (await api.request('PATCH', `${prefix}/pulls/${number}`, { body: { base, title, body } })).body,
      );
      if (updated.draft === draft) return;
      await github.graphql(draft ? TO_DRAFT : TO_READY, { id: updated.node_id }).catch((error: unknown) => {
        if (!lacksDrafts(error)) throw error;
      });
    },

    async closePullRequest(number) {
      await api.request('PATCH', `${prefix}/pulls/${number}`, { body: { state: 'closed' } });
    },

    async pullRequestTemplate() {
      const found = templates.parse(await github.graphql(TEMPLATES, { owner, name })).repository
        .pullRequestTemplates;
      return found?.find(({ filename }) => /^pull_request_template\b/i.test(filename))?.body ?? null;
    },

    async merge(number, { commit, method, title, message }) {
      const { status, message: reason } = await api.request('PUT', `${prefix}/pulls/${number}/merge`, {
        body: { sha: commit, merge_method: method, commit_title: title, commit_message: message },
        accepts: [405, 409, 422],
      });
      if (status === 200) return { status: 'merged' };
      if (status === 409) return { status: 'head_moved' };
      return /merge queue/i.test(reason) ? enqueue(number, commit) : { status: 'blocked', reason };
    },

    async cancelMerge(number) {
      const { id, mergeQueueEntry, autoMergeRequest } = pendingMerge.parse(
        await github.graphql(PENDING_MERGE, { owner, name, number }),
      ).repository.pullRequest;
      // Auto-merge first, or it would join the queue again.
      if (autoMergeRequest) await github.graphql(NO_AUTO_MERGE, { id });
      if (mergeQueueEntry) await github.graphql(DEQUEUE, { id });
    },
  };
}
