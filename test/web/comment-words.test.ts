import { expect, it } from 'vitest';
import { failedAttemptIn } from '../../src/modules/protocol/daemon-comments.js';
import { wordsOf } from '../../web/task/comment-words';

const FAILED = 'Verification attempt #12 failed at merge: git.merge@1 answered conflict: a.txt\nb.txt';

it("rewords the server's comment on a failed check, and leaves a person's or a quoted one alone", () => {
  const shown = (kind, body) => wordsOf({ author: { kind }, body });
  expect(shown('service', FAILED)).toBe('The merge did not go through. a.txt\nb.txt');
  expect(shown('human', FAILED)).toBe(FAILED);
  expect(shown('agent', `I read: ${FAILED}`)).toBe(`I read: ${FAILED}`);
});

it("finds the attempt in either server's comment", () => {
  const comments = [FAILED, 'Verification attempt #3 failed', 'The attempt failed.'];
  expect(comments.map((comment) => failedAttemptIn(comment)?.attempt)).toEqual([12, 3, undefined]);
});
