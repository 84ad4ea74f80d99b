import {
  type CommentPosition,
  type ForgeComment,
  type CommentCalls,
  oldestFirst,
  type Thread,
} from 'control-plane-agent/plugin';
import { z } from 'zod';
import { type ProjectApi, text, user } from './project-api.js';

const position = z
  .object({ old_path: text, new_path: text, old_line: z.number().nullish(), new_line: z.number().nullish() })
  .transform(({ old_path, new_path, old_line, new_line }): CommentPosition =>
    old_line && !new_line
      ? { path: old_path, line: old_line, side: 'old' }
      : { path: new_path, line: new_line ?? null, side: 'new' },
  );

const note = z.object({
  id: z.number(),
  author: user,
  body: text,
  system: z.boolean(),
  internal: z.boolean().optional(),
  created_at: z.coerce.date(),
  updated_at: z.coerce.date(),
  position: position.nullish(),
});

type Note = z.output<typeof note>;

const pathOf = ({ kind, number }: Thread): string =>
  `/${kind === 'issue' ? 'issues' : 'merge_requests'}/${number}`;

export async function notesOf(gitlab: ProjectApi, thread: Thread): Promise<Note[]> {
  const discussions = await gitlab.list(`${pathOf(thread)}/discussions`, z.object({ notes: z.array(note) }));
  return discussions.flatMap(({ notes }) => notes);
}

/** A review's verdict is a system note. An internal note is left out, as the agent may quote it in public. */
function toComment({
  id,
  author,
  body,
  system,
  internal,
  created_at,
  updated_at,
  position,
}: Note): ForgeComment[] {
  const comment = { id: String(id), user: author, createdAt: created_at, updatedAt: updated_at };
  if (system) return body === 'requested changes' ? [{ ...comment, body: '', requestsChanges: true }] : [];
  return internal ? [] : [{ ...comment, body, position: position ?? undefined }];
}

export function commentCalls(gitlab: ProjectApi): CommentCalls {
  return {
    comments: async (thread) => oldestFirst((await notesOf(gitlab, thread)).flatMap(toComment)),

    async addComment(thread, body) {
      const added = await gitlab.request('POST', `${pathOf(thread)}/notes`, { body: { body } });
      return String(note.parse(added.body).id);
    },

    async editComment(thread, id, body) {
      await gitlab.request('PUT', `${pathOf(thread)}/notes/${id}`, { body: { body } });
    },
  };
}
