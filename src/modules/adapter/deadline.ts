/** Runs `work` with a signal that aborts with `parent`, after `seconds`, and in any case when the work ends. */
export async function withDeadline<Result>(
  parent: AbortSignal,
  seconds: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const own = new AbortController();
  const follow = (): void => own.abort(parent.reason);
  const timer = setTimeout(
    () => own.abort(new DeadlinePassed(`No end within ${seconds} s.`)),
    seconds * 1000,
  );
  parent.addEventListener('abort', follow);
  if (parent.aborted) follow();
  try {
    return await work(own.signal);
  } finally {
    clearTimeout(timer);
    parent.removeEventListener('abort', follow);
    own.abort();
  }
}

export class DeadlinePassed extends Error {}
