import { type IndexEntry, IndexFile } from '../../git/index-file.js';
import { makeObject } from '../../git/loose-objects.js';
import { type DiffEntry, parseRawDiff, RAW_LOG } from '../../git/raw-diff.js';
import { fromRaw, type RawPath } from '../../git/raw-paths.js';
import { few, Hold } from '../workspace-errors.js';
import { AgentGit } from './agent-git.js';
import { ciphersAmong } from './ciphers.js';
import { COMPARED_BYTES, repeating } from './clear-text.js';
import type { Copy } from './copy.js';
import { filtersOf } from './filters.js';
import { type LeftFile, readSetupLeft } from './setup-left.js';
import type { StagingRepository } from '../staging/staging-repository.js';

const SQUASHED = "The next attempt's commits are squashed, so that the clear text is not pushed.";

/** The hold for new commits that store in clear what the attributes say is enciphered, or null. `known` begins with the base. */
export async function cipherObjection(
  staging: StagingRepository,
  copy: Copy,
  head: string,
  known: readonly string[],
): Promise<Hold | null> {
  if (copy.state.ciphers === false && copy.enciphered === null) return null;
  const log = parseRawDiff(await staging.bytes([...RAW_LOG, head, ...known.map((id) => `^${id}`), '--']));
  const deciphered = readSetupLeft(copy).files.filter(({ filtered }) => filtered);
  const index = IndexFile.read(copy.index, copy.store.objectFormat);
  const tracked = Array.from({ length: index.size }, (_, at) => index.entryAt(at));
  const paths = [...new Set([...log, ...deciphered, ...tracked].map(({ path }) => path))];
  // A file stays secret when its line in .gitattributes is lost.
  const filters = new Map([
    ...(await filtersOf(staging, copy, paths, 'handed out')),
    ...(await filtersOf(staging, copy, paths)),
  ]);
  const ciphers = await ciphersAmong(staging, copy, filters.values());
  const isSecret = ({ path }: Pick<DiffEntry, 'path'>): boolean => ciphers.includes(filters.get(path) ?? '');
  const [secret, plain] = [log.filter(isSecret), log.filter((entry) => !isSecret(entry))];
  const stored = await storedInClear(staging, copy, secret, filters);
  if (stored) return stored;

  // Git would store in clear a deciphered file that is moved or copied to a path with no filter.
  const written = plain.filter(({ mode, id, oldId }) => mode.startsWith('100') && id !== oldId);
  const earlier = secret.map(({ path, oldMode, oldId }) => ({ path, mode: oldMode, id: oldId }));
  const versions = [...tracked.filter(isSecret), ...earlier, ...secret];
  const texts = written.length > 0 ? await clearTexts(staging, copy, versions, filters) : [];
  return copiedInClear([
    ...exactCopies(copy, plain, deciphered.filter(isSecret)),
    ...(texts.length > 0 ? await repeating(staging, known[0] ?? head, written, texts) : []),
  ]);
}

/** A copy that is locked has none, and neither has its agent. */
async function clearTexts(
  staging: StagingRepository,
  copy: Copy,
  versions: readonly IndexEntry[],
  filters: ReadonlyMap<RawPath, string>,
): Promise<string[]> {
  const git = versions.length > 0 ? AgentGit.of(staging, copy) : null;
  if (!git) return [];
  const settings = await git.filterSettings();
  const readable = versions.filter(
    ({ mode, path }) =>
      mode.startsWith('100') &&
      ['smudge', 'process'].some((key) => settings.has(`${filters.get(path)}.${key}`)),
  );
  return git.deciphered(
    [...new Map(readable.map((each) => [each.id, each])).values()],
    filters,
    COMPARED_BYTES,
  );
}

async function storedInClear(
  staging: StagingRepository,
  copy: Copy,
  secret: readonly DiffEntry[],
  filters: ReadonlyMap<RawPath, string>,
): Promise<Hold | null> {
  // A file that is only moved needs no key.
  const written = secret.filter(({ mode, id }) => mode.startsWith('100') && !isMoved(id, secret));
  if (written.length === 0) return null;

  const git = AgentGit.of(staging, copy);
  const settings = await git?.filterSettings();
  const can = (way: 'clean' | 'smudge', { path }: DiffEntry): boolean =>
    [way, 'process'].some((key) => settings?.has(`${filters.get(path)}.${key}`));
  const locked = written.filter((entry) => !can('clean', entry));
  // What the filter cannot decipher, or gives back as it is, was never enciphered. For a short text git-crypt gives nothing.
  const empty = emptyBlob(copy);
  const doubted = written.filter(
    (entry) => can('smudge', entry) && entry.id !== empty && !copy.enciphered?.has(entry.id),
  );
  const texts = await git?.smudged(doubted);
  const clear = doubted.filter(({ id }, at) => [id, empty].includes(texts?.[at] ?? id));
  if (locked[0]) {
    return new Hold(
      'filter_failed',
      `${names(locked)} would be pushed in clear, because the copy does not define the filter ${few([filters.get(locked[0].path) ?? ''])}. Unlock the repository in the setup of .agents/runner.yaml, or undo the change.`,
    );
  }
  if (clear.length === 0) return null;
  return new Hold(
    'filter_failed',
    `A commit stores ${names(clear)} in clear. See that .gitattributes still gives it its filter, and run "git add --renormalize" on it. ${SQUASHED}`,
  );
}

/** These are known at any length, and with no key. */
function exactCopies(
  copy: Copy,
  entries: readonly DiffEntry[],
  deciphered: readonly LeftFile[],
): DiffEntry[] {
  const texts = new Set(deciphered.map(({ content }) => content?.split(' ')[1]));
  texts.delete(emptyBlob(copy));
  return entries.filter(({ id, oldId }) => id !== oldId && texts.has(id));
}

function copiedInClear(copies: readonly DiffEntry[]): Hold | null {
  if (copies.length === 0) return null;
  return new Hold(
    'filter_failed',
    `${names(copies)} has clear text of an enciphered file. Give it the same filter in .gitattributes, or take that text out. ${SQUASHED}`,
  );
}

function emptyBlob({ store }: Copy): string {
  return makeObject('blob', Buffer.alloc(0), store.objectFormat).id;
}

function names(entries: readonly DiffEntry[]): string {
  return few([...new Set(entries.map(({ path }) => fromRaw(path)))]);
}

/** Whether the commit that first wrote the content took it from another of these paths. */
function isMoved(id: string, log: readonly DiffEntry[]): boolean {
  const first = log.find((entry) => entry.id === id)?.commit;
  return log.some(({ commit, oldId }) => commit === first && oldId === id);
}
