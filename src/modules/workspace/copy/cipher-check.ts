import { enciphers } from '../../git/ciphers.js';
import { makeObject } from '../../git/loose-objects.js';
import { type DiffEntry, parseRawDiff, RAW_LOG } from '../../git/raw-diff.js';
import { fromRaw } from '../../git/raw-paths.js';
import { few, Hold } from '../workspace-errors.js';
import { AgentGit } from './agent-git.js';
import type { Copy } from './copy.js';
import { filtersOf } from './filters.js';
import type { StagingRepository } from './staging-repository.js';

/** The hold for new commits that store in clear what the attributes say is enciphered, or null. */
export async function cipherObjection(
  staging: StagingRepository,
  copy: Copy,
  head: string,
  known: readonly string[],
): Promise<Hold | null> {
  if (copy.state.ciphers === false && copy.enciphered === null) return null;
  const log = parseRawDiff(await staging.bytes([...RAW_LOG, head, ...known.map((id) => `^${id}`), '--']));
  const filters = await filtersOf(staging, copy, [...new Set(log.map(({ path }) => path))]);
  const secret = log.filter(({ path }) => enciphers(filters.get(path) ?? ''));
  // A file that is only moved needs no key.
  const written = secret.filter(({ mode, id }) => mode.startsWith('100') && !isMoved(id, secret));
  if (written.length === 0) return null;

  const git = AgentGit.of(staging, copy);
  const settings = await git?.filterSettings();
  const can = (way: 'clean' | 'smudge', { path }: DiffEntry): boolean =>
    [way, 'process'].some((key) => settings?.has(`${filters.get(path)}.${key}`));
  const locked = written.filter((entry) => !can('clean', entry));
  // What the filter cannot decipher, or gives back as it is, was never enciphered. For a short text git-crypt gives nothing.
  const empty = makeObject('blob', Buffer.alloc(0), copy.store.objectFormat).id;
  const doubted = written.filter(
    (entry) => can('smudge', entry) && entry.id !== empty && !copy.enciphered?.has(entry.id),
  );
  const texts = await git?.smudged(doubted);
  const clear = doubted.filter(({ id }, at) => [id, empty].includes(texts?.[at] ?? id));
  const names = (entries: readonly DiffEntry[]): string =>
    few([...new Set(entries.map(({ path }) => fromRaw(path)))]);
  if (locked[0]) {
    return new Hold(
      'filter_failed',
      `${names(locked)} would be pushed in clear, because the copy does not define the filter ${few([filters.get(locked[0].path) ?? ''])}. Unlock the repository in the setup of .agents/runner.yaml, or undo the change.`,
    );
  }
  if (clear.length === 0) return null;
  return new Hold(
    'filter_failed',
    `A commit stores ${names(clear)} in clear, against .gitattributes. Run "git add --renormalize" on it. The next attempt's commits are squashed, so that the clear text is not pushed.`,
  );
}

/** Whether the commit that first wrote the content took it from another of these paths. */
function isMoved(id: string, log: readonly DiffEntry[]): boolean {
  const first = log.find((entry) => entry.id === id)?.commit;
  return log.some(({ commit, oldId }) => commit === first && oldId === id);
}
