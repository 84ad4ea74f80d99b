import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type LiveProcess, listPids, liveProcess, readProcessFile, sendSignal } from './process-table.js';
import { findProgram } from '../find-program.js';
import { ProcessError } from '../process-types.js';

export const MARK_VARIABLE = 'CONTROL_PLANE_PROCESS_MARK';
const KILL_PATIENCE_MS = 10_000;
const LONGEST_PAUSE_MS = 100;
const MOST_LOOKS = 20;
/** Pids are given out in order, and cannot come full circle in this time. */
const PID_ORDER_MS = 250;

export const newMark = (): string => String(randomInt(2 ** 47, 2 ** 48 - 1));

/** The words that, put before a program, give it the mark as a limit. */
export function markingCommand(mark: string): string[] {
  const canHold = /^Max file locks +\S+ +unlimited/m.test(readProcessFile(process.pid, 'limits'));
  const prlimit = canHold && findProgram('prlimit', `/usr/bin:${process.env.PATH}`);
  return prlimit ? [prlimit, `--locks=${mark}:`, '--'] : [];
}

/**
 * A started process and all its descendants. They inherit a random mark twice: as a variable, and as the value of
 * RLIMIT_LOCKS, which Linux does not enforce and which outlasts a new session, a new parent and a cleared environment.
 */
export class ProcessTree {
  /** Start times by pid, so that a member which sheds the mark and then loses its parent is still known. */
  private readonly seen = new Map<number, number>();

  private readonly createdAt = performance.now();

  /** No member is older than `notBefore`, in clock ticks since boot. `founder` is a process that has just started. */
  constructor(
    private readonly mark: string,
    private readonly notBefore: number,
    private readonly root?: number,
  ) {}

  /**
   * Sends `signal`, and SIGKILL to whatever is left after the grace. `supervises` picks out members that end by
   * themselves after the others and are not asked. Answers how many members there were.
   */
  async end(
    graceMs: number,
    supervises: (member: LiveProcess) => boolean = () => false,
    signal: NodeJS.Signals = 'SIGTERM',
  ): Promise<number> {
    const killAt = performance.now() + graceMs;
    let asked = false;
    for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      const members = this.members();
      if (members.length === 0) return this.seen.size;
      const overdue = performance.now() - killAt;
      if (overdue >= 0) {
        for (const { pid } of members) sendSignal(pid, 'SIGKILL');
        if (overdue > KILL_PATIENCE_MS) throw survivors(members);
      } else if (!asked) {
        const targets = members.filter((member) => !supervises(member));
        for (const { pid } of targets) sendSignal(pid, signal);
        asked = targets.length > 0;
      }
      await sleep(pause);
    }
  }

  private members(): LiveProcess[] {
    const examined = new Set([process.pid]);
    const candidates: LiveProcess[] = [];
    const members = new Set<LiveProcess>();
    // A member can fork and exit between the listing and its turn, so look again until nothing is new.
    for (let look = 0; look < MOST_LOOKS; look++) {
      const young = performance.now() - this.createdAt < PID_ORDER_MS;
      const pids = listPids(young ? this.root : undefined).filter((pid) => !examined.has(pid));
      if (pids.length === 0) break;
      for (const pid of pids) {
        examined.add(pid);
        const candidate = liveProcess(pid);
        if (!candidate || candidate.started < this.notBefore) continue;
        candidates.push(candidate);
        if (this.recognises(candidate)) members.add(candidate);
      }
    }
    for (const { pid, started } of members) {
      this.seen.set(pid, started);
      for (const candidate of candidates) if (candidate.parent === pid) members.add(candidate);
    }
    return [...members];
  }

  private recognises({ pid, started }: LiveProcess): boolean {
    return (
      this.seen.get(pid) === started ||
      readProcessFile(pid, 'limits').includes(` ${this.mark} `) ||
      readProcessFile(pid, 'environ').includes(`${MARK_VARIABLE}=${this.mark}\0`)
    );
  }
}

function survivors(members: readonly LiveProcess[]): ProcessError {
  const pids = members.map(({ pid }) => pid).join(', ');
  return new ProcessError(
    'processes_survived',
    `SIGKILL did not end process ${pids}. It belongs to another user, or waits for a stuck file system.`,
  );
}
