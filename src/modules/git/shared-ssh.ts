import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';

/** Covers a hand-in's fetch and push, and the next task's fetch. */
const KEPT_SECONDS = 60;
/** A socket's path has 107 bytes, and ssh first binds one that is 17 longer. */
const LONGEST_SOCKET = 90;
const PLAIN_SSH = /^\s*(\S*\/)?ssh(\s[^;&|#\n]*)?$/;

/**
 * The operator's ssh command, made to keep one connection to `url` for the commands that follow.
 * Null for a command of their own making. Ssh takes the first value of an option, so theirs still count.
 */
export function sharingCommand(command: string, folder: string, url: string): string | null {
  const socket = join(
    folder,
    createHash('sha256').update(`${process.pid} ${url}`).digest('hex').slice(0, 12),
  );
  if (!PLAIN_SSH.test(command) || Buffer.byteLength(socket) > LONGEST_SOCKET || /[%"\\$]/.test(socket))
    return null;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const options = [
    'ControlMaster=auto',
    `ControlPath="${socket}"`,
    `ControlPersist=${KEPT_SECONDS}`,
    'ServerAliveInterval=5',
    'ServerAliveCountMax=6',
  ];
  return [command, ...options.map((option) => `-o ${quote(option)}`)].join(' ');
}
