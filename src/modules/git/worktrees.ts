import { dirname, join, resolve } from 'node:path';
import { gitFolder } from '../process/sandbox/git-paths.js';
import { namesIn, readPlainFile } from './plain-file.js';

/** Each names the branch that a stopped rebase or bisection will go back to. */
const OPERATION_FILES = ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'];

/** A place where a person may have a branch checked out. */
export class Worktree {
  constructor(
    private readonly gitDir: string,
    /** Null for a bare repository. */
    readonly tree: string | null,
  ) {}

  isOn(branch: string): boolean {
    return this.branchIn('HEAD') === branch;
  }

  /** Whether a stopped rebase or bisection will go back to the branch. */
  returnsTo(branch: string): boolean {
    return OPERATION_FILES.some((file) => this.branchIn(file) === branch);
  }

  private branchIn(file: string): string | undefined {
    return readPlainFile(join(this.gitDir, file))
      ?.trim()
      .replace(/^(ref: )?refs\/heads\//, '');
  }
}

export function worktreesOf(repository: string): Worktree[] {
  const common = gitFolder(repository);
  const linked = namesIn(join(common, 'worktrees')).map((name) => {
    const gitDir = join(common, 'worktrees', name);
    const link = readPlainFile(join(gitDir, 'gitdir'))?.trim();
    return new Worktree(gitDir, link ? dirname(resolve(gitDir, link)) : null);
  });
  const elsewhere = common === repository ? null : repository;
  return [new Worktree(common, common.endsWith('/.git') ? dirname(common) : elsewhere), ...linked];
}
