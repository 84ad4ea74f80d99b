import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';

export type Access = 'writable' | 'readable' | 'hidden';

const RANK: Readonly<Record<Access, number>> = { hidden: 0, readable: 1, writable: 2 };

export interface PathRule {
  readonly path: string;
  readonly access: Access;
  /** Mounted even where its surroundings give the same access, so that it cannot be swapped for a link. */
  readonly fixed?: boolean;
  /** What is shown at `path`, if not the path itself. */
  readonly source?: string;
}

/** Rules for those of `paths` that are set and absolute. */
export function rules(access: Access, paths: readonly (string | null | undefined)[]): PathRule[] {
  return paths.flatMap((path) => (path && isAbsolute(path) ? [{ path, access }] : []));
}

/**
 * The rules whose paths exist, by real path. Of two rules for one path, the later holds.
 * A rule does not follow a link into a protected place, since an earlier process may have made that link.
 */
export function resolveRules(list: readonly PathRule[]): Map<string, PathRule> {
  const resolved = list
    .filter(({ path }) => existsSync(path))
    .map((rule) => ({ ...rule, named: resolve(rule.path), path: realpathSync.native(rule.path) }));
  const leadsIntoProtected = (rule: (typeof resolved)[number]): boolean => {
    if (rule.named === rule.path) return false;
    const guards = resolved.filter(
      ({ path, access }) => RANK[access] < RANK[rule.access] && holds(path, rule.path),
    );
    return guards.length > 0 && !guards.some(({ named }) => holds(named, rule.named));
  };
  return new Map(resolved.filter((rule) => !leadsIntoProtected(rule)).map((rule) => [rule.path, rule]));
}

/** Shows what `path` names, read-only, if that name lies in a hidden place. Mounted secrets are often links. */
export function reveal(byPath: Map<string, PathRule>, path: string): void {
  if (!isAbsolute(path) || !existsSync(path)) return;
  const place = join(realpathSync.native(dirname(path)), basename(path));
  if (ruleAt(byPath, place).access !== 'hidden') return;
  byPath.set(place, { path: place, access: 'readable', source: realpathSync.native(path) });
}

/** The deepest rule at or above `path`. Where there is none, a path is readable. */
export function ruleAt(byPath: ReadonlyMap<string, PathRule>, path: string): PathRule {
  return byPath.get(path) ?? (path === '/' ? { path, access: 'readable' } : ruleAt(byPath, dirname(path)));
}

/** The fewest mounts that give each path its access, parents first. */
export function planMounts(byPath: ReadonlyMap<string, PathRule>): PathRule[] {
  const mounts = new Map([['/', ruleAt(byPath, '/')]]);
  for (const rule of [...byPath.values()].sort((a, b) => a.path.length - b.path.length)) {
    const around = ruleAt(mounts, rule.path);
    const needed = rule.access !== around.access || rule.fixed || rule.source || around.source;
    if (!needed) continue;
    // A folder can be renamed with a mount inside it, which would free the protected name. A mount point cannot.
    if (around.access === 'writable') {
      for (const path of foldersBetween(around.path, rule.path))
        mounts.set(path, { path, access: 'writable' });
    }
    mounts.set(rule.path, rule);
  }
  return [...mounts.values()];
}

/** Bubblewrap's arguments for `mounts`, of which the first is the root. */
export function mountArguments(mounts: readonly PathRule[], emptyFile: () => string): string[] {
  const steps: string[][] = [];
  const seals: string[][] = [];
  for (const { path, access, source = path } of mounts) {
    if (access !== 'hidden') {
      steps.push([access === 'writable' ? '--bind' : '--ro-bind', source, path]);
    } else if (statSync(path).isDirectory()) {
      steps.push(['--tmpfs', path]);
      // Read-only in the end, so that a write there fails instead of vanishing.
      seals.push(['--remount-ro', path]);
    } else {
      // Not /dev/null: an agent's own sandbox forbids devices, and its git would fail to read `.gitconfig`.
      steps.push(['--ro-bind', emptyFile(), path]);
    }
    if (path === '/') steps.push(['--dev', '/dev', '--proc', '/proc']);
  }
  return [...steps, ...seals].flat();
}

function foldersBetween(top: string, path: string): string[] {
  const parent = dirname(path);
  return parent.length > top.length ? [...foldersBetween(top, parent), parent] : [];
}

function holds(folder: string, path: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}
