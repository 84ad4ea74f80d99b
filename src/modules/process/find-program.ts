import { resolve } from 'node:path';
import which from 'which';

/** The file that a shell in `cwd` would run for `command`, or null. */
export function findProgram(command: string, searchPath = '', cwd = '/'): string | null {
  const path = searchPath.replace(/[^:]+/g, (folder) => resolve(cwd, folder));
  return which.sync(command.includes('/') ? resolve(cwd, command) : command, { path, nothrow: true });
}
