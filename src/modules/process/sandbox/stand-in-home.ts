import { existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { type PathRule, ruleAt } from './mounts.js';

/**
 * Whether mounts over single entries of `home` would fall short. Git replaces its credential store after each use,
 * which drops a mount over it; a link cannot be mounted over; and a missing `.gitconfig` could be created.
 */
export function needsStandIn(home: string): boolean {
  const entry = (name: string): ReturnType<typeof lstatSync> =>
    lstatSync(join(home, name), { throwIfNoEntry: false });
  return (
    existsSync(join(home, '.git-credentials')) ||
    !entry('.gitconfig') ||
    ['.gitconfig', '.ssh', '.config'].some((name) => entry(name)?.isSymbolicLink())
  );
}

/**
 * Shows `standIn` at `home`, with the real entries inside it apart from the hidden ones.
 * What a process creates directly in its home then stays in `standIn`, for later processes.
 */
export function applyStandIn(byPath: Map<string, PathRule>, home: string, standIn: string): void {
  mkdirSync(standIn, { recursive: true, mode: 0o700 });
  for (const entry of readdirSync(home, { withFileTypes: true })) {
    const path = join(home, entry.name);
    const { access } = ruleAt(byPath, path);
    if (entry.isSymbolicLink()) copyLink(path, join(standIn, entry.name));
    else if (access === 'hidden' && !entry.isDirectory()) byPath.delete(path);
    else byPath.set(path, { path, access });
  }
  byPath.set(home, { path: home, access: 'writable', source: standIn });
}

function copyLink(link: string, copy: string): void {
  const target = readlinkSync(link);
  const present = lstatSync(copy, { throwIfNoEntry: false });
  if (present && (!present.isSymbolicLink() || readlinkSync(copy) === target)) return;
  rmSync(copy, { force: true });
  symlinkSync(target, copy);
}
