import { stripVTControlCharacters } from 'node:util';

/** What a forge objects to: who asks, or what is sent. */
export type RefusalCause = 'access' | 'content';

export type PushFailure =
  | { readonly status: 'diverged' | 'unreachable' }
  | { readonly status: 'refused'; readonly cause: RefusalCause };

const anyOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|'), 'im');

/** Forges give these with the statuses of a refusal. They are about the moment, and not about the commit. */
const OUTAGE = anyOf(
  /^(remote: )?(fatal error in commit_refs|((GitLab|Gitea|Forgejo|error|fatal): )*(Internal (Server|API)|Service Unavailable))/,
  /^remote: .*(: No space left on device|read-only GitLab instance)/,
);

/** A hook may quote a commit's message, so these count only when no ref has been judged. */
const BUSY = /rate limit|too many requests|try again later|(for|undergoing) maintenance/i;

/** Reasons that the receiving git gives when it could not store a ref or a pack, as after a lost race. */
const NOT_STORED = anyOf(
  /\((failure|reference already exists|reference does not exist|incorrect old value provided)\)/,
  /unpack(er)? error|failed to (lock|update ref|write)|cannot lock|unable to (migrate|create)|internal server/,
);

const NO_ACCESS = anyOf(
  /Authentication failed for|could not read (Username|Password)|(returned error:|RPC failed; HTTP) 401/,
  /unable to access .*returned error: 40[34]|^fatal: repository '.*' not found/,
  /Permission denied \(|Host key verification failed|Permission to \S+ denied|Repository not found/,
  /key you are authenticating with has been marked as read only|You are not allowed to push code to this project/,
  /project you were looking for could not be found|User permission denied for writing|not authorized to write/,
  /batch response: (Authentication required|Authorization error|Bad credentials|Git credentials for)/,
);

const BAD_CONTENT = anyOf(
  /(returned error:|HTTP) 4(?!07|08|25|29)\d\d\b/,
  /pack exceeds maximum allowed size|fsck error in pack|refs\/heads\/\S+' exists; cannot create/,
  // From git-lfs: content that is neither here nor on the forge, or that is too large for it.
  /^\(missing\) |Unable to find source for object|LFS: Client error|over its data quota|exceeded its LFS budget|\[4(13|22)\]/,
);

const NOISE = anyOf(
  /^(hint:|To |From |Cloning into|Total \d|Delta compression|Pushing to|POST git-|\* \[new|Done$)/,
  /^(Enumerating|Counting|Compressing|Writing|Receiving|Unpacking|Resolving|Uploading LFS) (objects|deltas)/,
  /failed to push some refs|^Everything up-to-date|^fatal: the remote end hung up|^send-pack: unexpected disconnect/,
  /^warning: (push negotiation failed|--negotiate-only)|^fatal: expected 'acknowledgments'|^error: hook declined to update/,
);

/** Whether git failed because the forge does not accept the runner's credentials, or it has none. */
export function refusesAccess(stderr: string): boolean {
  return NO_ACCESS.test(stderr) && !OUTAGE.test(stderr) && !BUSY.test(stderr);
}

/** `verdict` is the summary of `git push --porcelain` for the ref, and is empty when git got none. */
export function classifyPush(verdict: string, stderr: string): PushFailure {
  if (/^\[rejected\] \((stale info|fetch first|non-fast-forward)\)/.test(verdict))
    return { status: 'diverged' };
  if (OUTAGE.test(stderr) || (!verdict && BUSY.test(stderr))) return { status: 'unreachable' };
  // A forge that has judged the ref has let the runner in, whatever its hooks then print.
  if (!verdict && refusesAccess(stderr)) return { status: 'refused', cause: 'access' };
  const rejected = verdict.includes('rejected]') && !NOT_STORED.test(verdict);
  return rejected || BAD_CONTENT.test(stderr)
    ? { status: 'refused', cause: 'content' }
    : { status: 'unreachable' };
}

/** What the forge and git said, on one line, without progress, colours, rules of dashes or repeats. */
export function forgeWords(stderr: string, verdict = ''): string {
  const lines = stripVTControlCharacters(stderr)
    .split(/[\r\n]+/)
    .map((line) =>
      line
        .replace(/^remote:/, '')
        .replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ')
        .trim(),
    )
    .filter((line) => /[\p{L}\p{N}]/u.test(line) && !NOISE.test(line))
    .map((line) =>
      line
        .replace(/^((error|fatal): )+/i, '')
        .replace(/([-=*#—])\1{3,}/g, '')
        .trim(),
    );
  const reason = /\(.*\)$/.exec(verdict)?.[0] ?? verdict;
  const size = /(error:|HTTP) 413/.test(stderr)
    ? 'The push is larger than the forge, or a proxy before it, accepts.'
    : '';
  return [...new Set([size, ...lines, reason])].filter(Boolean).join(' ');
}
