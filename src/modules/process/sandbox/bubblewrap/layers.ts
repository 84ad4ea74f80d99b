import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { layerName, type PrivateFolder } from '../private-folders.js';

/** Shows a folder under a layer of the task's own. Unless it is `lasting`, what this process writes ends with it. */
export function overlay(path: string, own: PrivateFolder, lasting: boolean): string[] {
  const name = layerName(path);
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
  const copy = join(own.folder('layers'), `${layerName(path)}.shims`);
  if (!existsSync(copy)) cpSync(shims, copy, { recursive: true, verbatimSymlinks: true });
  return ['--ro-bind', path, path, '--bind', copy, shims];
}
