import { hasCode, messageOf } from '../errors/errors.js';
import type { GitResult } from '../git/git.js';
import type { GitConfig } from '../git/git-environment.js';
import { gist, GitError } from '../git/git-error.js';
import { entryAt } from '../git/plain-file.js';
import type { RemoteConnection, ViewOptions } from './remote-connection.js';
import { track } from './remote-fetch.js';

/** `detail` is git's own text, with secrets masked. It may hold URLs and host paths. */
export type PushResult =
  | { readonly status: 'pushed' }
  | { readonly status: 'diverged' | 'refused' | 'unreachable'; readonly detail: string };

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
  '--no-verify',
  '--no-follow-tags',
  '--no-signed',
  '--recurse-submodules=no',
];

/** Rejections that say something about the forge's state at the moment, and nothing about the commit. */
const PASSING =
  /unpack(er)? error|failed to (lock|update ref|write)|cannot lock|unable to (migrate|create)|internal server/i;

/** An LFS pointer whose content is neither here nor on the forge. */
const NO_CONTENT = /^\(missing\) |Unable to find source for object/;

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
  const args = [...PUSH, `--force-with-lease=${ref}:${expected ?? ''}`, remote, `${commit ?? ''}:${ref}`];
  const refs = base ? [[`refs/remotes/${remote}/${baseBranch ?? 'base'}`, base] as const] : [];
  return connection.view({ head: base ?? 'ref: refs/heads/unborn', refs }, async (view) => {
    const options: ViewOptions = {
      ...view,
      signal: signal ?? view.signal,
      timeoutSeconds: services.settings.pool.pushTimeout,
      config: [...view.config, ['push.negotiate', `${negotiate}`], ...config],
    };
    try {
      if (commit && entryAt(store.lfsDir)) await connection.lfs(['push', remote, commit], options);
      const result = interpret(await services.git.attempt(args, options));
      if (result.status !== 'pushed') return result;
      await (commit
        ? track(connection, branch, commit)
        : store.deleteRef(`refs/remotes/${remote}/${branch}`));
      return result;
    } catch (error) {
      if (!(error instanceof GitError) || hasCode(error, 'lfs_unavailable')) throw error;
      return { status: NO_CONTENT.test(error.stderr) ? 'refused' : 'unreachable', detail: messageOf(error) };
    }
  });
}

function interpret({ exitCode, stdout, stderr }: GitResult): PushResult {
  const report = stdout.toString();
  if (exitCode === 0 && /^[ *=+-]\t/m.test(report)) return { status: 'pushed' };
  const verdict = /^!\t[^\t]+\t(.*)$/m.exec(report)?.[1] ?? '';
  const detail = `${verdict} ${gist(stderr)}`.trim();
  if (/stale info|fetch first|non-fast-forward/.test(verdict)) return { status: 'diverged', detail };
  const refused = verdict.includes('rejected]') && !PASSING.test(verdict);
  return {
    status: refused || /refs\/heads\/\S+' exists; cannot create/.test(stderr) ? 'refused' : 'unreachable',
    detail,
  };
}
