import { accessSync, constants, statSync } from 'node:fs';
import { resolve } from 'node:path';

/** The file that a shell in `cwd` would run for `command`, or null. */
export function findProgram(command: string, searchPath = '', cwd = '/'): string | null {
  const folders = command.includes('/') ? ['.'] : searchPath.split(':').filter(Boolean);
  return folders.map((folder) => resolve(cwd, folder, command)).find(isExecutable) ?? null;
}

function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
