import { readdirSync, readFileSync } from 'node:fs';

function read(pid: string, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** Landlock's plan lists what lies beside a test's folder, and so names the folders of other tests. */
const argumentsOf = (pid: string) =>
  read(pid, 'cmdline')
    .split('\0')
    .filter((word) => !word.startsWith('{"grants":'));

/** The live processes that a test started, directly or not: those whose HOME or arguments name its folder. */
export function processesOf(folder: string) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => ({ pid, command: argumentsOf(pid).join(' ').trim() }))
    .filter(({ pid, command }) => command && `${command}${read(pid, 'environ')}`.includes(folder))
    .map(({ pid, command }) => ({ pid: Number(pid), command }));
}

export function killProcessesOf(folder: string, except: number[] = []) {
  for (const { pid } of processesOf(folder)) {
    try {
      if (!except.includes(pid)) process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  }
}
