import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { holds, type PathRule, type Policy } from '../path-rules.js';
import { clearWay, placeLink } from '../private-folders.js';

export interface MountTools {
  emptyFile(): string;
  /** The arguments that show a toolchain or a cache under a layer. */
  layer(rule: PathRule): string[];
}

/** The fewest mounts that give each path its access, parents first. The root is empty. */
export function planMounts(rules: Iterable<PathRule>): PathRule[] {
  const mounts: PathRule[] = [];
  for (const rule of [...rules].sort((a, b) => a.path.length - b.path.length)) {
    const around = mountAround(mounts, rule.path);
    const hostAccess = !around || around.source ? 'hidden' : around.access;
    const needed =
      rule.access !== hostAccess || rule.fixed || rule.source || (rule.layered && !around?.layered);
    if (!needed) continue;
    // A folder can be renamed with a mount inside it, which would free the protected name. A mount point cannot.
    if (around && hostAccess === 'writable' && !around.layered) {
      for (const path of foldersBetween(around.path, rule.path)) mounts.push({ path, access: 'writable' });
    }
    mounts.push(rule);
  }
  return mounts;
}

/** Bubblewrap's arguments for `mounts`. It also readies the private folders in which some of them lie. */
export function mountArguments(
  mounts: readonly PathRule[],
  links: Policy['links'],
  tools: MountTools,
): string[] {
  const steps = [['--dev', '/dev', '--proc', '/proc']];
  // Read-only in the end, so that a write there fails instead of vanishing.
  const seals = mounts[0]?.path === '/' ? [] : [['--remount-ro', '/']];
  for (const [at, mount] of mounts.entries()) {
    const { path, access, layered, source = path } = mount;
    // The folders on the way to a replaced one need not exist yet.
    if (!existsSync(source) && access === 'writable') mkdirSync(source, { mode: 0o700 });
    const kind = statSync(source).isDirectory() ? 'folder' : 'file';
    const around = mountAround(mounts.slice(0, at), path);
    if (around?.source) clearWay(around.source, relative(around.path, path), kind);
    const bind = [access === 'writable' ? '--bind' : '--ro-bind', source, path];
    if (path === '/') {
      steps.unshift(bind);
    } else if (access !== 'hidden') {
      steps.push(
        layered && kind === 'folder'
          ? tools.layer(mount)
          : path.startsWith('/dev/')
            ? ['--dev-bind', source, path]
            : bind,
      );
    } else if (kind === 'folder') {
      steps.push(['--tmpfs', path]);
      seals.push(['--remount-ro', path]);
    } else {
      // Not /dev/null: an agent's own sandbox forbids devices, and its git would fail to read `.gitconfig`.
      steps.push(['--ro-bind', tools.emptyFile(), path]);
    }
  }
  for (const [link, target] of links) {
    const around = mountAround(mounts, link);
    if (around?.source) placeLink(around.source, relative(around.path, link), target);
    else if ((!around || around.access === 'hidden') && !/^\/(dev|proc)\//.test(link))
      steps.push(['--symlink', target, link]);
  }
  return [...steps, ...seals].flat();
}

function mountAround(mounts: readonly PathRule[], path: string): PathRule | undefined {
  return mounts.findLast((mount) => holds(mount.path, path));
}

function foldersBetween(top: string, path: string): string[] {
  const parent = dirname(path);
  return parent.length > top.length ? [...foldersBetween(top, parent), parent] : [];
}
