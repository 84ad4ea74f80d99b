import { join } from 'node:path';
import { hasCode } from '../errors/errors.js';
import { readPlainFile } from '../git/plain-file.js';
import { RefFiles } from '../git/ref-files.js';
import type { RemoteConnection } from './remote-connection.js';
import { followTags, LIST_TAGS } from './tags.js';

export interface Fetched {
  /** The tips of those branches asked for that the forge has, and of its default branch if `HEAD` was. */
  readonly branches: ReadonlyMap<string, string>;
  readonly defaultBranch: string | null;
}

const FETCH = ['fetch', '--progress', '--no-tags', '--no-prune', '--no-recurse-submodules', '--refmap='];
const LEAN = ['--no-write-fetch-head', '--no-auto-maintenance', '--no-show-forced-updates'];
const NAME_CHARACTERS = [...'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/'];

/** One `git fetch` for the named branches, whichever of them exist. `HEAD` stands for the default branch. */
export async function fetchBranches(
  connection: RemoteConnection,
  names: readonly string[],
): Promise<Fetched> {
  const { store, remote } = connection;
  const tracking = (name: string): string => `refs/remotes/${remote}/${name}`;
  const known = [...names, 'HEAD'].flatMap((name) => [tracking(name), `refs/heads/${name}`]);
  const refspecs = names.flatMap((name) =>
    name === 'HEAD' ? '+HEAD*:refs/got/HEAD*' : optional(name, names),
  );
  const { got, trace } = await fetchRefs(connection, [...LIST_TAGS, ...refspecs], known);

  const branches = new Map<string, string>();
  for (const name of names) {
    const tip = got.get(`refs/got/heads/${name}`);
    if (tip) branches.set(name, tip);
    else if (name !== 'HEAD') await store.deleteRef(tracking(name));
  }
  const head = got.get('refs/got/HEAD');
  const defaultBranch = head ? (announcedDefault(trace) ?? (await askDefault(connection))) : null;
  if (head && defaultBranch) branches.set(defaultBranch, head);
  for (const [name, tip] of branches) await track(connection, name, tip);
  await followTags(connection, trace);
  return { branches, defaultBranch };
}

/** Fetches every branch, and answers their tips by name. */
export async function fetchAllBranches(connection: RemoteConnection): Promise<Map<string, string>> {
  const known = connection.store.refs.list(`refs/remotes/${connection.remote}`).keys();
  const refspecs = [...LIST_TAGS, '+refs/heads/*:refs/got/*'];
  const { got, trace } = await fetchRefs(connection, refspecs, [...known].slice(0, 200));
  const branches = new Map([...got].map(([ref, tip]) => [ref.slice('refs/got/'.length), tip]));
  for (const [name, tip] of branches) await track(connection, name, tip);
  await followTags(connection, trace);
  return branches;
}

/** Fetches a tag or a commit by its id, and answers the commit. */
export async function fetchRevision(connection: RemoteConnection, revision: string): Promise<string | null> {
  const known = [`refs/remotes/${connection.remote}/HEAD`];
  const { got } = await fetchRefs(connection, [`+${revision}:refs/got/revision`], known);
  const id = got.get('refs/got/revision');
  return id ? connection.store.commitOf(id) : null;
}

/**
 * A plain refspec fails the whole fetch when its branch is missing, and a pattern does not.
 * The negative ones keep `task/T-1*` from also bringing `task/T-10` and a thousand others.
 */
function optional(name: string, wanted: readonly string[]): string[] {
  const longer = NAME_CHARACTERS.map((next) => name + next).filter(
    (prefix) => !wanted.some((other) => other.startsWith(prefix)),
  );
  return [
    `+refs/heads/${name}*:refs/got/heads/${name}*`,
    ...longer.map((prefix) => `^refs/heads/${prefix}*`),
  ];
}

async function fetchRefs(
  connection: RemoteConnection,
  refspecs: readonly string[],
  known: readonly string[],
): Promise<{ got: Map<string, string>; trace: string }> {
  const { store, remote } = connection;
  const haves = new Set(['HEAD', ...known].flatMap((name) => store.refs.read(name) ?? []));
  const refs = [...haves].map((id) => [`refs/have/${id}`, id] as const);
  // Git reports progress as it stores a pack, and none as it unpacks one, which over a network would look like a stall.
  const keepsPack = !(await connection.address())?.localPath;
  return connection.view({ refs }, async (options) => {
    const traceFile = join(options.gitDir, 'trace');
    await connection.read([...FETCH, ...LEAN, '--stdin', remote], {
      ...options,
      config: keepsPack ? [...options.config, ['fetch.unpackLimit', '1']] : options.config,
      input: `${refspecs.join('\n')}\n`,
      env: { ...options.env, GIT_TRACE_PACKET: traceFile },
    });
    return { got: new RefFiles(options.gitDir).list('refs/got'), trace: readPlainFile(traceFile) ?? '' };
  });
}

/** The forge names its default branch during a fetch, but git shows that only in its packet trace. */
function announcedDefault(trace: string): string | null {
  const name = /(?: HEAD symref-target:|symref=HEAD:)refs\/heads\/(\S+)/.exec(trace)?.[1];
  return name && !name.includes('\\') ? name : null;
}

async function askDefault(connection: RemoteConnection): Promise<string | null> {
  const args = ['ls-remote', '--symref', connection.remote, 'HEAD'];
  const listing = await connection.view({}, (options) => connection.read(args, options));
  return /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(listing)?.[1] ?? null;
}

export async function track({ store, remote }: RemoteConnection, name: string, tip: string): Promise<void> {
  const ref = `refs/remotes/${remote}/${name}`;
  if (store.refs.read(ref) === tip) return;
  try {
    await store.refs.write(ref, tip);
  } catch (error) {
    if (!hasCode(error, 'EEXIST', 'ENOTDIR', 'EISDIR')) throw error;
    // The forge has replaced `release` with `release/1`, or the other way round.
    for (const other of store.refs.list(`refs/remotes/${remote}`).keys())
      if (ref.startsWith(`${other}/`) || other.startsWith(`${ref}/`)) await store.deleteRef(other);
    await store.run(['update-ref', ref, tip]);
  }
}
