import { posix } from 'node:path';
import type { DiffEntry } from '../../git/raw-diff.js';
import type { RawPath } from '../../git/raw-paths.js';
import type { LeftFile } from '../copy/setup-left.js';

/** What `setup` makes of tracked files when the task has changed nothing. */
export type Baseline = Readonly<Record<RawPath, string>>;

const LOCKFILE = /[.-]lock(b|file|\.\w+)?$|^(go(\.work)?\.sum|npm-shrinkwrap\.json|Package\.resolved)$/;
const MANIFEST =
  /^(package\.json|pnpm-workspace\.yaml|deno\.jsonc?|pyproject\.toml|Cargo\.toml|go\.(mod|work)|composer\.json|mix\.exs|pubspec\.yaml|Package\.swift|.*\.(gemspec|csproj|gradle(\.kts)?|versions\.toml|tf))$/;

/** Names the tree and the runner file for which a baseline holds. */
export function baselineRevision(forkPoint: string, runnerFileRevision: string): string {
  return `${forkPoint} ${runnerFileRevision}`;
}

export function baselineOf(files: readonly LeftFile[]): Baseline {
  return Object.fromEntries(
    files
      .filter(({ before, filtered }) => before && !filtered)
      .map(({ path, content }) => [path, content ?? '']),
  );
}

/**
 * Whether `setup` changed a tracked file because of the task's own `work`: a lockfile whose manifest the task changed,
 * or any file that `setup` was seen to leave alone before that work. `baseline` is null where that was not seen.
 */
export function followsWork(
  { path, before, content, filtered }: LeftFile,
  work: readonly DiffEntry[],
  baseline: Baseline | null,
): boolean {
  if (!before || filtered) return false;
  const usual = baseline && Object.hasOwn(baseline, path) ? baseline[path] : undefined;
  if (usual === (content ?? '')) return false;
  if (LOCKFILE.test(posix.basename(path)) && work.some((change) => isManifestOf(path, change.path)))
    return true;
  // The baseline says nothing of a file that the task added, and putting one back as it was follows from no change.
  const overwritesWork = work.some(
    (change) => change.path === path && (change.status === 'A' || content?.endsWith(change.oldId)),
  );
  return baseline !== null && usual === undefined && !overwritesWork;
}

/** A manifest lies beside its lockfile or, in a workspace, below it. */
function isManifestOf(lockfile: RawPath, path: RawPath): boolean {
  const stem = (file: RawPath): string => posix.basename(file).split(/[.-]/, 1)[0] ?? '';
  const isBelow = path.startsWith(lockfile.slice(0, lockfile.lastIndexOf('/') + 1));
  return (
    path !== lockfile &&
    isBelow &&
    (MANIFEST.test(posix.basename(path)) || (stem(path) !== '' && stem(path) === stem(lockfile)))
  );
}
