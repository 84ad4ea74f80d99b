import { mkdirSync } from 'node:fs';
import { CodedError, hasCode } from '../../errors/errors.js';
import { type DiffEntry, GITLINK, parseRawDiff, RAW_DIFF } from '../../git/raw-diff.js';
import { fromRaw } from '../../git/raw-paths.js';
import type { Mirror } from '../../mirror/mirror.js';
import type { StagingRepository } from '../staging/staging-repository.js';
import type { LooseTree } from './loose-tree.js';
import { rewriteFiles } from './rewrite.js';
import { readFacts, type TreeFacts } from './tree-facts.js';

export interface TreeRequest {
  readonly mirror: Mirror;
  readonly commit: string;
  /** A commit that no agent wrote. Its `.lfsconfig` says where LFS content comes from. */
  readonly trusted: string;
  readonly signal?: AbortSignal;
}

/** Makes a tree from nothing. */
export async function checkOut(
  staging: StagingRepository,
  loose: LooseTree,
  request: TreeRequest,
): Promise<TreeFacts> {
  const facts = await readFacts(request.mirror, request.commit);
  if (facts.lfs) await fetchLfs(request);
  mkdirSync(loose.tree);
  await staging.run(['read-tree', '--reset', '-u', request.commit], { ...loose.where, tethered: true });
  await loose.copyIndexForAgent();
  return facts;
}

/** Moves a clean tree to another commit, and touches only the files that differ. */
export async function moveTree(
  staging: StagingRepository,
  loose: LooseTree,
  facts: TreeFacts,
  request: TreeRequest,
): Promise<TreeFacts> {
  if (facts.lfs) await fetchLfs(request);
  const changes = await changesBetween(staging, facts.commit, request.commit);
  await rewriteFiles(staging, loose, changes);
  return factsAfter(facts, request.commit, changes);
}

/** Throws when attributes change: files that are the same in both commits might have to be written differently. */
export async function changesBetween(
  staging: StagingRepository,
  from: string,
  to: string,
): Promise<DiffEntry[]> {
  const changes = from === to ? [] : parseRawDiff(await staging.bytes(['diff-tree', ...RAW_DIFF, from, to]));
  if (changes.some(({ path }) => /(^|\/)\.gitattributes$/.test(path)))
    throw new CodedError('spare_unfit', 'A .gitattributes file has changed.');
  return changes;
}

export function factsAfter(facts: TreeFacts, commit: string, changes: readonly DiffEntry[]): TreeFacts {
  const gitlinks = new Map(facts.gitlinks);
  for (const { path, mode, id } of changes) {
    if (mode === GITLINK) gitlinks.set(fromRaw(path), id);
    else gitlinks.delete(fromRaw(path));
  }
  return { ...facts, commit, gitlinks: [...gitlinks] };
}

/** With the forge down, the mirror may still have all that is needed. If it does not, the checkout says so. */
export async function fetchLfs({ mirror, commit, trusted, signal }: TreeRequest): Promise<void> {
  for (const forge of await mirror.anyForges()) {
    try {
      return await forge.fetchLfs(commit, trusted, signal);
    } catch (error) {
      if (!hasCode(error, 'git_failed', 'git_timeout')) throw error;
    }
  }
}
