import { hasCode, messageOf } from '../errors/errors.js';
import { RunFailure } from '../errors/failure-table.js';
import { isBranchName, isObjectId } from '../git/ref-names.js';
import { TASK_BRANCHES } from '../protocol/ids.js';
import type { Remote } from './remote.js';
import type { Mirror } from './mirror.js';

export interface BaseRequest {
  /** `HEAD`, a branch, or for a configured base also a tag or a commit. */
  readonly ref: string;
  /** A task's own `baseBranch` must be a branch. */
  readonly branchOnly?: boolean;
  /** Fetched in the same go. */
  readonly taskBranch?: string;
  readonly signal?: AbortSignal;
}

interface Revision {
  readonly commit: string;
  /** Null for a tag or a commit. */
  readonly branch: string | null;
}

export interface Base extends Revision {
  /** Set when the forge could not be read, and the base is the one fetched last. */
  readonly staleBecause: string | null;
  /** The task branch's tip on the forge, as far as is known. */
  readonly forgeTip: string | null;
}

/** Fetches and resolves the revision that work starts from. */
export async function resolveBase(mirror: Mirror, request: BaseRequest): Promise<Base> {
  const { forge } = mirror;
  let staleBecause: string | null = null;
  let revision: Revision | null;
  try {
    revision = await (forge ? fromForge(mirror, forge, request) : lastBase(mirror, request));
  } catch (error) {
    if (!forge || !hasCode(error, 'git_failed', 'git_timeout')) throw error;
    staleBecause = messageOf(error);
    revision = await lastBase(mirror, request);
  }
  if (!revision) throw notFound(mirror, request, staleBecause);
  const forgeTip = forge && request.taskBranch ? mirror.refs.read(tracking(forge, request.taskBranch)) : null;
  return { ...revision, staleBecause, forgeTip };
}

export interface RefreshRequest extends Pick<BaseRequest, 'signal'> {
  readonly earlier: Revision;
  /** Whether the base was asked for as `HEAD`. */
  readonly followsDefault: boolean;
  readonly taskBranch: string;
}

/** Fetches again a base that has been resolved. One that is gone stays as it was. Throws when the forge cannot be read. */
export async function refreshBase(mirror: Mirror, forge: Remote, request: RefreshRequest): Promise<Base> {
  const { earlier, followsDefault, taskBranch, signal } = request;
  const { branch } = earlier;
  const { branches } = await forge.fetch(branch ? [branch, taskBranch] : [taskBranch], signal);
  const now =
    firstOf([branch], branches) ?? (followsDefault ? await defaultBase(mirror, forge, signal) : null);
  return { ...(now ?? earlier), staleBecause: null, forgeTip: branches.get(taskBranch) ?? null };
}

/** The forge's default branch as it is now. Throws when the forge cannot be read. */
export function defaultBase(mirror: Mirror, forge: Remote, signal?: AbortSignal): Promise<Revision | null> {
  return fromForge(mirror, forge, { ref: 'HEAD', signal });
}

/** Whether the mirror has known the branch as the forge's default one. */
export function wasDefault(mirror: Mirror, branch: string): boolean {
  return branch === headBranch(mirror) || branch === lastDefault(mirror);
}

async function fromForge(mirror: Mirror, forge: Remote, request: BaseRequest): Promise<Revision | null> {
  const { ref, taskBranch, signal } = request;
  const name = branchName(mirror, request);
  const wanted = [ref === 'HEAD' ? ref : null, name, taskBranch].flatMap((branch) => branch ?? []);
  const { branches, defaultBranch } = await forge.fetch(wanted.length > 0 ? wanted : ['HEAD'], signal);
  if (ref !== 'HEAD') {
    const commit = name && branches.get(name);
    if (commit) return { commit, branch: name };
    return request.branchOnly ? null : tagOrCommit(mirror, forge, request);
  }

  // An operator's mirror says by its own HEAD which branch it means. A person's checkout may have a task's branch out.
  const announced = defaultBranch?.startsWith(TASK_BRANCHES) ? null : defaultBranch;
  const candidates = mirror.owned ? [announced, name] : [headBranch(mirror), announced, name];
  const found = firstOf(candidates, branches) ?? guessDefault(await forge.fetchAll(signal));
  if (found) await mirror.refs.write(tracking(forge, 'HEAD'), `ref: ${tracking(forge, found.branch)}`);
  return found;
}

/** The base as it was last fetched. */
export async function lastBase(mirror: Mirror, request: BaseRequest): Promise<Revision | null> {
  const { forge } = mirror;
  for (const branch of [request.ref === 'HEAD' ? lastDefault(mirror) : null, branchName(mirror, request)]) {
    if (!branch) continue;
    const commit =
      (forge && mirror.refs.read(tracking(forge, branch))) ?? mirror.refs.read(`refs/heads/${branch}`);
    if (commit) return { commit, branch };
  }
  const commit = request.branchOnly ? null : await mirror.commitOf(request.ref);
  return commit ? { commit, branch: null } : null;
}

async function tagOrCommit(
  mirror: Mirror,
  forge: Remote,
  { ref, signal }: BaseRequest,
): Promise<Revision | null> {
  const tag = `refs/tags/${ref.replace(/^refs\/tags\//, '')}`;
  const local = await mirror.commitOf(/^[\da-f]{7,}$/.test(ref) ? ref : tag);
  if (local) return { commit: local, branch: null };
  const commit = await forge.fetchRevision(isObjectId(ref) ? ref : tag, signal).catch((error) => {
    if (hasCode(error, 'git_failed')) return null;
    throw error;
  });
  if (commit && !isObjectId(ref)) await mirror.refs.write(tag, commit);
  return commit ? { commit, branch: null } : null;
}

/** The branch that the request stands for before the forge is asked. */
function branchName(mirror: Mirror, { ref, branchOnly }: BaseRequest): string | null {
  if (ref === 'HEAD') return (mirror.owned && lastDefault(mirror)) || headBranch(mirror);
  const prefixes = mirror.forge ? [tracking(mirror.forge, ''), `${mirror.forge.remote}/`] : [];
  const prefix = branchOnly ? '' : ['refs/heads/', ...prefixes].find((start) => ref.startsWith(start));
  const name = ref.slice(prefix?.length);
  return isBranchName(name) ? name : null;
}

function headBranch(mirror: Mirror): string | null {
  const name = mirror.refs.target('HEAD')?.replace(/^refs\/heads\//, '');
  return name && isBranchName(name) && !name.startsWith(TASK_BRANCHES) ? name : null;
}

function lastDefault({ forge, refs }: Mirror): string | null {
  return (forge && refs.target(tracking(forge, 'HEAD'))?.slice(tracking(forge, '').length)) ?? null;
}

/** For a forge whose HEAD names no branch, as after `git init --bare` and a push of another name. */
function guessDefault(branches: ReadonlyMap<string, string>): { commit: string; branch: string } | null {
  const names = [...branches.keys()].filter((name) => !name.startsWith(TASK_BRANCHES));
  return firstOf(names.length === 1 ? names : ['main', 'master'], branches);
}

function firstOf(
  names: readonly (string | null)[],
  branches: ReadonlyMap<string, string>,
): { commit: string; branch: string } | null {
  for (const branch of names) {
    const commit = branch && branches.get(branch);
    if (commit) return { commit, branch };
  }
  return null;
}

function tracking(forge: Remote, name: string): string {
  return `refs/remotes/${forge.remote}/${name}`;
}

function notFound(mirror: Mirror, { ref }: BaseRequest, staleBecause: string | null): RunFailure {
  if (staleBecause)
    return new RunFailure(
      'forge_unreachable',
      `The forge of ${mirror.name} cannot be read, and ${ref} has never been fetched. ${staleBecause}`,
    );
  if (ref !== 'HEAD')
    return new RunFailure(
      'base_not_found',
      `${mirror.name} has no branch ${ref}. Push it, or name another base.`,
    );
  const namespace = mirror.forge ? `refs/remotes/${mirror.forge.remote}` : 'refs/heads';
  return mirror.refs.list(namespace).size === 0
    ? new RunFailure('repository_empty', `The repository ${mirror.name} is empty. Push a first commit to it.`)
    : new RunFailure('base_not_found', `${mirror.name} has no default branch. Set one, or name the base.`);
}
