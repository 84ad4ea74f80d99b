import { expect, it } from 'vitest';
import { GitError } from '../../../src/modules/git/git-error.js';
import { failureCodeOf } from '../../../src/modules/runner/run/failure-cause.js';
import { WorkspaceError } from '../../../src/modules/workspace/workspace-errors.js';

it("finds a full disk behind a step's own error, so that the task waits and is not blocked", () => {
  const around = (cause: Error) => new WorkspaceError('checks_restore_failed', 'Not undone.', { cause });
  expect(failureCodeOf(around(new GitError('disk_full', 'Full.', '')))).toBe('disk_full');
  expect(failureCodeOf(around(new GitError('git_failed', 'Broken.', '')))).toBe('checks_restore_failed');
});
