import { type ForgeComment, type CommentCalls, oldestFirst } from 'control-plane-agent/plugin';
import { z } from 'zod';
import { listOf, type RepositoryApi, user } from './repository-api.js';

const comment = z.object({
  id: z.number(),
  user,
  body: z.string(),
  created_at: z.coerce.date(),
  updated_at: z.coerce.date(),
});

const inlineComment = comment.extend({
  path: z.string(),
  diff_hunk: z.string(),
  position: z.number(),
  original_position: z.number(),
});

const review = z.object({
  id: z.number(),
  user,
  body: z.string(),
  state: z.string(),
  dismissed: z.boolean(),
  comments_count: z.number(),
  /** `submitted_at` is when the review was begun. */
  updated_at: z.coerce.date(),
});

const SUBMITTED = ['APPROVED', 'COMMENT', 'REQUEST_CHANGES'];

function toComment({ id, user, body, created_at, updated_at }: z.output<typeof comment>): ForgeComment {
  return { id: String(id), user, body, createdAt: created_at, updatedAt: updated_at };
}

/** Of the two positions, which are line numbers, the one that does not apply is 0. */
function toInlineComment(inline: z.output<typeof inlineComment>): ForgeComment {
  const { path, position, original_position, diff_hunk: code } = inline;
  const side = position ? 'new' : 'old';
  return {
    ...toComment(inline),
    position: { path, line: position || original_position || null, side, code },
  };
}

export function commentCalls(gitea: RepositoryApi): CommentCalls {
  const { api, prefix } = gitea;

  async function reviews(number: number): Promise<ForgeComment[]> {
    const said: ForgeComment[] = [];
    for (const { id, user, body, state, dismissed, comments_count, updated_at: at } of await gitea.get(
      `/pulls/${number}/reviews`,
      listOf(review),
    )) {
      if (!SUBMITTED.includes(state)) continue;
      if (comments_count > 0)
        said.push(
          ...(await gitea.get(`/pulls/${number}/reviews/${id}/comments`, listOf(inlineComment))).map(
            toInlineComment,
          ),
        );
      const requestsChanges = state === 'REQUEST_CHANGES' && !dismissed;
      if (body || requestsChanges)
        said.push({ id: `review-${id}`, user, body, createdAt: at, updatedAt: at, requestsChanges });
    }
    return said;
  }

  return {
    async comments({ kind, number }) {
      const conversation = (await gitea.get(`/issues/${number}/comments`, listOf(comment))).map(toComment);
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
