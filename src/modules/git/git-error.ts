import { CodedError } from '../errors/errors.js';

export type GitErrorCode = 'git_failed' | 'git_timeout' | 'git_missing' | 'disk_full' | 'lfs_unavailable';

/** Known secrets are masked in its message and `stderr`. Host paths are not. */
export class GitError extends CodedError<GitErrorCode> {
  constructor(
    code: GitErrorCode,
    message: string,
    readonly stderr = '',
  ) {
    super(code, message);
  }

  /** Gives meaning to a command's error output. */
  static from(command: string, exitCode: number, stderr: string): GitError {
    if (/No space left on device|Disk quota exceeded|Out of diskspace/i.test(stderr))
      return new GitError('disk_full', `git ${command} found the disk full. Free some space.`, stderr);
    if (/git-lfs.*(not found|No such file)|'lfs' is not a git command/.test(stderr)) {
      const message = 'The repository uses Git LFS, and git-lfs is not installed on the runner. Install it.';
      return new GitError('lfs_unavailable', message, stderr);
    }
    if (/Smudge error/.test(stderr)) {
      const file = /Error downloading object: (.*?) \(/.exec(stderr)?.[1] ?? 'a file';
      const message = `The LFS content of ${file} could not be fetched. Check that the forge has it, and the runner's access.`;
      return new GitError('lfs_unavailable', message, stderr);
    }
    return new GitError(
      'git_failed',
      `git ${command} failed: ${gist(stderr) || `status ${exitCode}`}`,
      stderr,
    );
  }
}

/** The lines of git's error output that say what went wrong, on one line. */
export function gist(stderr: string): string {
  const lines = stderr
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line && !/^hint:|\d+% \(|^Cloning into/.test(line));
  return lines.slice(0, 4).join(' ').slice(0, 400);
}
