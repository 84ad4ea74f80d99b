import { randomUUID } from 'node:crypto';
import { hasCode } from '../errors/errors.js';
import type { GitConfig } from '../git/git-environment.js';
import { GitError } from '../git/git-error.js';
import { entryAt } from '../git/plain-file.js';
import { TASK_BRANCHES } from '../protocol/ids.js';
import { classifyPush, type PushFailure } from './forge-answer.js';
import type { RemoteConnection, ViewOptions } from './remote-connection.js';
import { track } from './remote-fetch.js';

/** `detail` is the forge's own words, tidy and redacted. */
export type PushResult = { readonly status: 'pushed' } | (PushFailure & { readonly detail: string });

export interface PushOptions {
  /** The branch's tip as it was just fetched, or null for no branch. Any other state of the forge is `diverged`. */
  readonly expected: string | null;
  /** A commit that the forge has. Its `.lfsconfig` is the one that counts. */
  readonly base?: string;
  /** The forge's branch that has `base`. Without it, git-lfs offers the content of the whole history. */
  readonly baseBranch?: string | null;
  readonly config?: GitConfig;
  readonly signal?: AbortSignal;
}

const PUSH = [
  'push',
  '--porcelain',
  '--progress',
  '--no-verify',
  '--no-follow-tags',
  '--no-signed',
  '--recurse-submodules=no',
];

/**
 * Moves a branch from the expected tip to `commit`, or deletes it when that is null. A plain push would bring back
 * commits that a person has dropped since the fetch, so this is a lease; and as a lease may rewind, the
 * fast-forward is checked here.
 */
export async function pushCommit(
  connection: RemoteConnection,
  commit: string | null,
  branch: string,
  {
    expected,
    base,
    baseBranch,
    signal,
    negotiate,
    config = [],
  }: PushOptions & { readonly negotiate: boolean },
): Promise<PushResult> {
  const { services, store, remote } = connection;
  if (commit && expected && !(await store.isAncestor(expected, commit)))
    return { status: 'diverged', detail: `${branch} has commits that ${commit.slice(0, 12)} lacks.` };

  const ref = `refs/heads/${branch}`;
  const args = [`--force-with-lease=${ref}:${expected ?? ''}`, remote, `${commit ?? ''}:${ref}`];
  const refs = base ? [[`refs/remotes/${remote}/${baseBranch ?? 'base'}`, base] as const] : [];
  const result = await connection.view({ head: base ?? 'ref: refs/heads/unborn', refs }, (view) => {
    const options: ViewOptions = {
      ...view,
      signal: signal ?? view.signal,
      timeoutSeconds: services.settings.pool.pushTimeout,
      config: [...view.config, ['push.negotiate', `${negotiate}`], ...config],
    };
    return push(connection, args, options, entryAt(store.lfsDir) ? commit : null);
  });
  if (result.status !== 'pushed') return result;
  await (commit ? track(connection, branch, commit) : store.deleteRef(`refs/remotes/${remote}/${branch}`));
  return result;
}

/** Passes the forge's check of write access, but sends nothing, and so reaches neither its hooks nor its branch rules. */
export function tryPush(connection: RemoteConnection, commit: string): Promise<PushResult> {
  const args = ['--dry-run', connection.remote, `${commit}:refs/heads/${TASK_BRANCHES}trial-${randomUUID()}`];
  return connection.view({ head: commit }, (options) => push(connection, args, options, null));
}

async function push(
  connection: RemoteConnection,
  args: readonly string[],
  options: ViewOptions,
  withLfsOf: string | null,
): Promise<PushResult> {
  const failed = async (verdict: string, stderr: string): Promise<PushResult> => ({
    ...classifyPush(verdict, stderr),
    detail: await connection.explain(stderr, verdict),
  });
  try {
    if (withLfsOf) await connection.lfs(['push', connection.remote, withLfsOf], options);
    const { exitCode, stdout, stderr } = await connection.services.git.attempt([...PUSH, ...args], options);
    const report = stdout.toString();
    if (exitCode === 0 && /^[ *=+-]\t/m.test(report)) return { status: 'pushed' };
    return await failed(/^!\t[^\t]+\t(.*)$/m.exec(report)?.[1] ?? '', stderr);
  } catch (error) {
    if (!(error instanceof GitError) || hasCode(error, 'lfs_unavailable')) throw error;
    return failed('', error.stderr || error.message);
  }
}
