import { isBranchName } from '../../git/ref-names.js';
import { branchOf, isPublicId } from '../../workspace/pool-layout.js';
import { MergeError } from './merge-error.js';

export interface MergeRequest {
  readonly repository: string;
  readonly branch: string;
  /** Null for a branch that is not a task's. */
  readonly publicId: string | null;
  /** The approved commit, possibly abbreviated, in lower case. */
  readonly commit: string;
  readonly target: string;
  readonly message: string;
}

export function readMergeRequest(inputs: Readonly<Record<string, unknown>>): MergeRequest {
  const field = (name: string, expected: string, fits: (value: string) => boolean): string => {
    const value = inputs[name];
    if (typeof value === 'string' && fits(value)) return value;
    throw new MergeError('invalid_inputs', `The input ${name} must be ${expected}.`);
  };
  const repository = field('repository', "a repository's address", Boolean);
  const branch = field('branch', 'a branch name', isBranchName);
  const commit = field('commit', 'a commit id of at least 7 hex digits', (id) => /^[\da-f]{7,64}$/i.test(id));
  const target = field(
    'target',
    'the name of another branch',
    (name) => isBranchName(name) && name !== branch,
  );
  const message = inputs.message == null ? '' : field('message', 'text', (text) => !text.includes('\0'));
  const publicId = branch.slice(branchOf('').length);
  return {
    repository,
    branch,
    publicId: isPublicId(publicId) && branchOf(publicId) === branch ? publicId : null,
    commit: commit.toLowerCase(),
    target,
    message: message.trim() || `Merge ${branch} into ${target}`,
  };
}
