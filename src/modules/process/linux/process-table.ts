import { readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { hasCode } from '../../errors/errors.js';

export interface LiveProcess {
  readonly pid: number;
  readonly parent: number;
  /** Clock ticks since boot. With the pid, it tells a process from a later one that got the same number. */
  readonly started: number;
}

/** A file of /proc/<pid>; empty when the process has gone or is not ours to read. */
export function readProcessFile(pid: number, name: string): string {
  try {
    const path = `/proc/${pid}/${name}`;
    return name === 'cwd' ? readlinkSync(path) : readFileSync(path, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return '';
    throw error;
  }
}

/** Null once it has ended, even if its parent has not yet collected it. */
export function liveProcess(pid: number): LiveProcess | null {
  const stat = readProcessFile(pid, 'stat');
  if (!stat) return null;
  // The second field is the program's name, which may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, parent, threads, started] = [fields[0], fields[1], fields[17], fields[19]];
  const ended = (state === 'Z' || state === 'X') && Number(threads) <= 1;
  return ended ? null : { pid, parent: Number(parent), started: Number(started) };
}

/** The pids in use, without those given out before `first`. All of them once the numbers have wrapped around. */
export function listPids(first = 1): number[] {
  const pids = readdirSync('/proc').map(Number).filter(Boolean);
  if (first === 1) return pids;
  const latest = Number(readFileSync('/proc/loadavg', 'utf8').split(' ')[4]);
  return latest >= first ? pids.filter((pid) => pid >= first) : pids;
}

/** Whether a process called `program` has its working folder in `folder`. */
export function worksInside(program: string, folder: string): boolean {
  const isInside = (pid: number): boolean => `${readProcessFile(pid, 'cwd')}/`.startsWith(`${folder}/`);
  return listPids().some((pid) => readProcessFile(pid, 'comm') === `${program}\n` && isInside(pid));
}

/** A link to what this process has open. It is short, and no rename can redirect it. */
export const descriptorPath = (descriptor: number): string => `/proc/self/fd/${descriptor}`;

/** A process that has just ended, or that is another user's, is passed over. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}

/** Where Linux shares the processor among sessions first, `nice` alone yields only to the same session. */
export function lowerSessionPriority(leader: number): void {
  try {
    writeFileSync(`/proc/${leader}/autogroup`, '19');
  } catch {
    // This kernel has no such groups, or the process has ended.
  }
}
