import { gist, GitError } from '../../git/git-error.js';
import { type IndexEntry, IndexFile } from '../../git/index-file.js';
import { joinRaw, type RawPath } from '../../git/raw-paths.js';
import { few, Hold } from '../workspace-errors.js';
import { AgentGit } from './agent-git.js';
import { ciphersAmong } from './ciphers.js';
import type { Copy } from './copy.js';
import { filtersOnDisk, needingAgentGit } from './filters.js';
import type { StagingRepository } from '../staging/staging-repository.js';
import { isUnedited } from './unedited.js';

export interface Added {
  /** Together they have an entry for each file that was stored. */
  readonly indexes: readonly IndexFile[];
  readonly refused: readonly string[];
}

/** What each file was before, if git is to know. */
type Earlier = (path: RawPath) => IndexEntry | null;

/** Stores files as the agent's git would. That git is started only for those that need the copy's own settings. */
export async function addAsAgent(
  staging: StagingRepository,
  copy: Copy,
  files: readonly RawPath[],
  earlier: Earlier,
): Promise<Added> {
  const filters = await filtersOnDisk(staging, copy, files);
  const ciphers = await ciphersAmong(staging, copy, filters.values());
  if (ciphers.length > 0) copy.enciphered ??= new Set();
  const special = new Set(needingAgentGit(copy, files, filters));
  const git = special.size > 0 ? AgentGit.of(staging, copy) : null;
  if (!git) return addPlainly(staging, copy, files, earlier);

  const stored = await git.add([...special], ciphers);
  const secret = stored.filter(({ path }) => ciphers.includes(filters.get(path) ?? ''));
  for (const entry of secret) if (!(await isUnedited(copy, entry))) copy.enciphered?.add(entry.id);
  const unchanged = await withSameText(
    git,
    copy,
    secret.flatMap(({ path, id }) => {
      const old = earlier(path);
      return old && old.id !== id ? old : [];
    }),
  );
  const entries = stored.map((entry) => unchanged.get(entry.path) ?? entry);
  const rest = await addPlainly(
    staging,
    copy,
    files.filter((path) => !special.has(path)),
    earlier,
  );
  return { ...rest, indexes: [IndexFile.of(entries, copy.store.objectFormat), ...rest.indexes] };
}

/** The entries that decipher to what is on disk. Some ciphers never give the same output twice. */
async function withSameText(
  git: AgentGit,
  copy: Copy,
  entries: readonly IndexEntry[],
): Promise<Map<RawPath, IndexEntry>> {
  const texts = await git.smudged(entries);
  const same = new Map<RawPath, IndexEntry>();
  for (const [at, entry] of entries.entries())
    if (await isUnedited(copy, { ...entry, id: texts[at] ?? '' })) same.set(entry.path, entry);
  return same;
}

/** With no filter but LFS. Git is told what each file was, because it leaves alone the line endings of one that was committed with CRLF. */
export async function addPlainly(
  staging: StagingRepository,
  copy: Copy,
  files: readonly RawPath[],
  earlier: Earlier,
): Promise<Added> {
  if (files.length === 0) return { indexes: [], refused: [] };
  try {
    const { index, stderr } = await staging.onFewFiles(
      copy.path,
      files.flatMap((path) => earlier(path) ?? []),
      ['update-index', '--add', '-z', '--stdin'],
      joinRaw(files),
    );
    return { indexes: [index], refused: refusedIn(stderr) };
  } catch (error) {
    const stderr = error instanceof GitError ? error.stderr : '';
    if (/^fatal: (failed to encode|BOM is|encoding )/m.test(stderr))
      throw new Hold(
        'unreadable_files',
        `A file is not in the encoding that .gitattributes gives it. ${gist(stderr)}`,
      );
    throw refusedIn(stderr).length > 0 ? unreadable(refusedIn(stderr)) : error;
  }
}

function refusedIn(stderr: string): string[] {
  return [...stderr.matchAll(/^Ignoring path (.*)|^error: open\("(.*)"\): Permission denied/gm)].map(
    ([, name, file]) => name ?? file ?? '',
  );
}

export function unreadable(paths: readonly string[]): Hold {
  return new Hold(
    'unreadable_files',
    `Git cannot read or store ${few(paths)}. Make it a readable file or folder with an ordinary name, or remove it.`,
  );
}
