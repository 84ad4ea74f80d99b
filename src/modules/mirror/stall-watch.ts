import { GitError } from '../git/git-error.js';
import { entryAt } from '../git/plain-file.js';

/** Runs work that writes its progress to a file, and aborts it once that file has not grown for `seconds`. */
export async function whileGrowing<Result>(
  file: string,
  seconds: number,
  work: (stalled: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const stall = new AbortController();
  let size: number | bigint | undefined;
  const timer = setInterval(() => {
    const now = entryAt(file)?.size;
    if (now === size)
      stall.abort(new GitError('git_timeout', `The transfer made no progress for ${seconds} s.`));
    size = now;
  }, seconds * 1000);
  try {
    return await work(stall.signal);
  } finally {
    clearInterval(timer);
  }
}
