import type { ForgeComment, ForgeUser, Thread } from '../../adapter/api/forge.js';
import { reviewText } from '../review/review-text.js';
import type { Principal, StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { addCommentBy } from '../tasks/comments.js';
import type { ForgeSession } from './forge-session.js';
import { digestOf } from './links.js';
import { isStatusComment } from './status-comment.js';
import { mentions, plainText, visibleText } from './text/incoming-text.js';

/** What the prompt has room for. */
const MAX_CHARS = 90_000;

export interface NewComment extends ForgeComment {
  /** Changes when an edit addresses the comment to the bot, which makes it news again. */
  readonly key: string;
  /** It requests changes, or is addressed to the bot. */
  readonly asks: boolean;
  readonly counts: boolean;
}

/** The comments of a thread that are not in `seen`, other than the server's own. */
export async function newComments(
  session: ForgeSession,
  { kind, number }: Thread,
  comments: readonly ForgeComment[],
  seen: readonly string[],
): Promise<NewComment[]> {
  const known = new Set(seen);
  const found: NewComment[] = [];
  for (const comment of comments) {
    const id = `${kind} ${number} ${comment.id}`;
    if (known.has(`${id} @`) || isStatusComment(session, comment)) continue;
    const addressed = mentions(comment.body, session.self.login);
    const key = addressed ? `${id} @` : id;
    if (known.has(key)) continue;
    const asks = addressed || comment.requestsChanges === true;
    found.push({ ...comment, key, asks, counts: await session.hears(comment.user) });
  }
  return found;
}

/** Someone on a forge, as the author of a task's comment. They have no key here, and no permission. */
function personOf(repository: string, { id, login }: ForgeUser): Principal {
  const digest = digestOf([repository.split('/', 1), id]);
  const uuid = digest.replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-');
  return {
    id: uuid,
    kind: 'human',
    displayName: plainText(login),
    status: 'active',
    permissions: [],
    agentId: null,
  };
}

function asReview(said: readonly ForgeComment[]): string {
  const remarks = said.filter(({ position }) => !position);
  const texts = remarks.map(
    ({ body, requestsChanges }) => visibleText(body) || (requestsChanges ? 'Changes are requested.' : ''),
  );
  const lines = said.flatMap(({ position, body }) => {
    if (!position) return [];
    const { path, line, side, code } = position;
    return {
      path: plainText(path),
      line: line ?? undefined,
      side,
      code: code && plainText(code),
      text: visibleText(body),
    };
  });
  const text = reviewText({ comment: texts.filter(Boolean).join('\n\n'), lines });
  return text.length > MAX_CHARS
    ? `${text.slice(0, MAX_CHARS)}\n\n[The rest is left out for its length.]`
    : text;
}

/** Adds the comments that count to the task, under their authors. What one person says in a row is one review. */
export async function storeComments(
  uow: UnitOfWork,
  task: StoredTask,
  repository: string,
  comments: readonly NewComment[],
): Promise<void> {
  const turns: { user: ForgeUser; said: ForgeComment[] }[] = [];
  for (const comment of comments.filter(({ counts }) => counts)) {
    const last = turns.at(-1);
    if (last?.user.id === comment.user.id) last.said.push(comment);
    else turns.push({ user: comment.user, said: [comment] });
  }
  for (const { user, said } of turns) {
    const body = asReview(said);
    if (body) await addCommentBy(uow, task, personOf(repository, user), { body });
  }
}
