import { expect, test } from 'vitest';
import { Secrets } from '../../src/modules/portability/secrets.js';
import { withoutClosingKeywords } from '../../src/modules/publish/closing-keywords.js';
import { CommitMessages } from '../../src/modules/publish/commit-message.js';
import { mergeMessage } from '../../src/modules/publish/merge/merge-message.js';

const shown = (text: string) => text.replaceAll('\u200B', '|');

test.each([
  'Fixes #|12',
  'fix: #|12',
  'CLOSED:#|12, and resolves\nacme/shop#|3',
  'Implementing issues group/sub/shop#|4',
  'Closes GH-|5',
  'Reopens !|6',
  'Resolve https://example.com/acme/shop/-/issues/|7',
  'See #12, and the prefix #3',
  'Fix UTF-8 in @scope/name',
])('a commit message becomes %j', (expected) => {
  const message = withoutClosingKeywords(expected.replaceAll('|', ''));
  expect(shown(message)).toBe(expected);
  expect(withoutClosingKeywords(message)).toBe(message);
});

test("a title and an agent's message close nothing, and the repository's own template does", () => {
  const messages = new CommitMessages('7', { title: 'Fix #12' }, new Secrets(), '{title}\n\nCloses #{id}');
  expect(shown(messages.current)).toBe('Fix #|12\n\nCloses #7');
  expect(messages.reworded(messages.current, [])).toBe(messages.current);
  expect(shown(messages.reworded('Closes #3', []))).toBe('Closes #|3');
});

test("a title does not complete a keyword of the template's", () => {
  const messages = new CommitMessages('7', { title: '#12 again' }, new Secrets(), 'fix: {title}');
  expect(shown(messages.current)).toBe('fix: #|12 again');
});

test.each(['merge', 'squash'])("a title closes nothing in the daemon's own %s", (method) => {
  const request = { message: 'Merge T-1: Fix #12', publicId: 'T-1', branch: 'task/T-1' };
  expect(shown(mergeMessage(request, method, { commits: [] }, undefined))).toMatch(/T-1: Fix #\|12$/);
});
