import type { ForgeComment, Thread } from '../../adapter/api/forge.js';
import type { ForgeSession } from './forge-session.js';
import { digestOf } from './links.js';

const MARKER = '<!-- control-plane-agent status';

/** A person who shares the token's account may quote it in a reply, marker and all. */
export function isStatusComment({ self }: ForgeSession, { user, body }: ForgeComment): boolean {
  return user.id === self.id && body.trimStart().startsWith(MARKER);
}

/**
 * Keeps a thread's one status comment at `text`. It is found in `comments`, which were just read, by its author and
 * marker, so a lost answer gives no second one. The marker's digest shows a change even where a forge tidies the text.
 */
export async function writeStatus(
  session: ForgeSession,
  thread: Thread,
  comments: readonly ForgeComment[],
  { text, isNews }: { text: string; isNews: boolean },
): Promise<void> {
  const marker = `${MARKER} ${digestOf(text)} -->`;
  const own = comments.find((comment) => isStatusComment(session, comment));
  if (own ? own.body.includes(marker) : !isNews) return;
  await session.confirm();
  const body = `${marker}\n\n${text}`;
  await (own ? session.calls.editComment(thread, own.id, body) : session.calls.addComment(thread, body));
}
