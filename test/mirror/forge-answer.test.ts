import { expect, it } from 'vitest';
import { classifyPush, forgeWords } from '../../src/modules/mirror/forge-answer.js';

const DECLINED = '[remote rejected] (pre-receive hook declined)';
const http = (status: number) =>
  `fatal: unable to access 'https://forge.invalid/a.git/': The requested URL returned error: ${status}`;

it.each([
  ['[remote rejected] (failure)', 'remote: fatal error in commit_refs', 'unreachable'],
  ['[remote rejected] (failure)', '', 'unreachable'],
  ['[remote rejected] (reference already exists)', '', 'unreachable'],
  ['[remote rejected] (incorrect old value provided)', '', 'unreachable'],
  ['[remote rejected] (Internal Server Error)', '', 'unreachable'],
  ['[remote failure] (remote failed to report status)', '', 'unreachable'],
  [DECLINED, 'remote: GitLab: Internal API unreachable', 'unreachable'],
  ['', `remote: You have exceeded a secondary rate limit.\n${http(403)}`, 'unreachable'],
  ['', http(502), 'unreachable'],
  ['', 'error: RPC failed; HTTP 408 curl 22 The requested URL returned error: 408', 'unreachable'],
  ['', 'ssh: connect to host forge.invalid port 22: Connection refused', 'unreachable'],
  ['', http(403), 'access'],
  ['', 'git@forge.invalid: Permission denied (publickey).', 'access'],
  ['', 'ERROR: Permission to a/b.git denied to deploy key', 'access'],
  ['', 'error: RPC failed; HTTP 403 curl 22 The requested URL returned error: 403', 'content'],
  ['[remote rejected] (unpacker error)', 'remote: fatal: pack exceeds maximum allowed size', 'content'],
  [DECLINED, 'remote: The message "fix Authentication failed for admins" breaks the pattern', 'content'],
  [
    DECLINED,
    'remote: The message "handle rate limit exceeded, try again later" breaks the pattern',
    'content',
  ],
  ['[remote rejected] (push declined due to repository rule violations)', '', 'content'],
  ['[rejected] (stale info)', '', 'diverged'],
])('takes %j with %j for: %s', (verdict, stderr, expected) => {
  const failure = classifyPush(verdict, stderr);
  expect(failure.status === 'refused' ? failure.cause : failure.status).toBe(expected);
});

it("keeps the forge's words, and drops git's progress and the decoration", () => {
  const stderr = [
    'Writing objects:  50% (1/2)\rWriting objects: 100% (2/2), done.',
    'remote: Resolving deltas: 100% (1/1)',
    'remote: error: GH013: Repository rule violations found.        ',
    'remote: ',
    'remote:   ————————————',
    'remote: - Commits must have \u001b[1mverified\u001b[0m signatures.\u0007',
    "error: failed to push some refs to 'https://forge.invalid/a.git'",
  ].join('\n');
  expect(forgeWords(stderr, DECLINED)).toBe(
    'GH013: Repository rule violations found. - Commits must have verified signatures. (pre-receive hook declined)',
  );
});
