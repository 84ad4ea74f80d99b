import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { PathRule, Policy } from '../path-rules.js';
import type { PrivateFolder } from '../private-folders.js';

const nameOf = (path: string): string => createHash('sha256').update(path).digest('hex').slice(0, 12);

/** Shows a folder under a layer of the task's own. Unless it is `lasting`, what this process writes ends with it. */
export function overlay(path: string, own: PrivateFolder, lasting: boolean): string[] {
  const name = nameOf(path);
  if (lasting)
    return [
      '--overlay-src',
      path,
      '--overlay',
      own.folder('layers', name),
      own.folder('layers', `${name}.work`),
      path,
    ];
  const earlier = join(own.path, 'layers', name);
  return [
    '--overlay-src',
    path,
    ...(existsSync(earlier) ? ['--overlay-src', earlier] : []),
    '--tmp-overlay',
    path,
  ];
}

/**
 * For a host without overlays. pip then installs into the private home by itself,
 * but pyenv and its like would still fail when they rewrite their shims.
 */
export function readOnlyWithOwnShims(path: string, own: PrivateFolder): string[] {
  const shims = join(path, 'shims');
  if (!existsSync(shims)) return ['--ro-bind', path, path];
  const copy = join(own.folder('layers'), `${nameOf(path)}.shims`);
  if (!existsSync(copy)) cpSync(shims, copy, { recursive: true, verbatimSymlinks: true });
  return ['--ro-bind', path, path, '--bind', copy, shims];
}

/**
 * Keeps what a task puts in a cache from the user's own later work. A cache that the user has filled goes under a
 * layer, and the runner's own stands in for an empty one, so that it warms up from task to task.
 */
export function withGuardedCaches(policy: Policy, common: PrivateFolder): PathRule[] {
  return [...policy.rules.values()].flatMap((rule) => {
    if (!rule.unchecked) return [rule];
    const around = policy.at(dirname(rule.path));
    if (around.unchecked) return [];
    const isOpened = around.access === 'writable' && !around.shared;
    if (isOpened) return [rule];
    const isFilled = readdirSync(rule.path).length > 0;
    return [isFilled ? { ...rule, layered: true } : { ...rule, source: common.folder(nameOf(rule.path)) }];
  });
}
