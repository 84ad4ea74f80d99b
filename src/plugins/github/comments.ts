import { type ForgeComment, type CommentCalls, oldestFirst } from 'control-plane-agent/plugin';
import { z } from 'zod';
import { type RepositoryApi, text, user } from './repository-api.js';

const comment = z.object({
  id: z.number(),
  user,
  body: text,
  created_at: z.coerce.date(),
  updated_at: z.coerce.date(),
});

const inlineComment = comment.extend({
  pull_request_review_id: z.number().nullable(),
  path: z.string(),
  diff_hunk: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  side: z.string().optional(),
});

const review = z.object({
  id: z.number(),
  user,
  body: text,
  state: z.string(),
  submitted_at: z.coerce.date().nullish(),
});

function toComment({ id, user, body, created_at, updated_at }: z.output<typeof comment>): ForgeComment {
  return { id: String(id), user, body, createdAt: created_at, updatedAt: updated_at };
}

function toInlineComment(inline: z.output<typeof inlineComment>): ForgeComment {
  const { id, path, line, original_line, side, diff_hunk } = inline;
  return {
    ...toComment(inline),
    id: `inline-${id}`,
    position: {
      path,
      line: line ?? original_line ?? null,
      side: side === 'LEFT' ? 'old' : 'new',
      code: diff_hunk,
    },
  };
}

function toReview({ id, user, body, state, submitted_at: at }: z.output<typeof review>): ForgeComment[] {
  const requestsChanges = state === 'CHANGES_REQUESTED';
  if (!at || !(body || requestsChanges)) return [];
  return [{ id: `review-${id}`, user, body, createdAt: at, updatedAt: at, requestsChanges }];
}

export function commentCalls(github: RepositoryApi): CommentCalls {
  const { api, prefix } = github;

  /** The reviews are read first: one that is submitted between the two calls then loses none of its comments. */
  async function reviews(number: number): Promise<ForgeComment[]> {
    const all = await github.list(`/pulls/${number}/reviews`, review);
    const submitted = all.filter(({ state }) => state !== 'PENDING');
    const ids = new Set<number | null>([null, ...submitted.map(({ id }) => id)]);
    const inline = await github.list(`/pulls/${number}/comments`, inlineComment);
    return [
      ...inline.filter((each) => ids.has(each.pull_request_review_id)).map(toInlineComment),
      ...submitted.flatMap(toReview),
    ];
  }

  return {
    async comments({ kind, number }) {
      const conversation = (await github.list(`/issues/${number}/comments`, comment)).map(toComment);
      return kind === 'issue' ? conversation : oldestFirst([...conversation, ...(await reviews(number))]);
    },

    async addComment({ number }, body) {
      const added = await api.request('POST', `${prefix}/issues/${number}/comments`, { body: { body } });
      return String(comment.parse(added.body).id);
    },

    async editComment(_thread, id, body) {
      await api.request('PATCH', `${prefix}/issues/comments/${id}`, { body: { body } });
    },
  };
}
