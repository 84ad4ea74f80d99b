import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type LiveProcess, liveProcesses, readProcessFile, sendSignal } from './process-table.js';
import { ProcessError } from './process-types.js';

export const MARK_VARIABLE = 'CONTROL_PLANE_PROCESS_MARK';
const KILL_PATIENCE_MS = 10_000;
const LONGEST_PAUSE_MS = 100;

export const newMark = (): string => String(randomInt(2 ** 47, 2 ** 48 - 1));

export const limitCanHoldMark = (): boolean =>
  /^Max file locks +\S+ +unlimited/m.test(readProcessFile(process.pid, 'limits'));

/**
 * A started process and all its descendants. They inherit a random mark twice: as a variable, and as the value of
 * RLIMIT_LOCKS, which Linux does not enforce and which outlasts a new session, a new parent and a cleared environment.
 */
export class Family {
  /** Start times by pid, so that a member which sheds the mark and then loses its parent is still known. */
  private readonly seen = new Map<number, number>();

  /** No member is older than `notBefore`, in clock ticks since boot. */
  constructor(
    private readonly mark: string,
    private readonly notBefore: number,
  ) {}

  members(): LiveProcess[] {
    const candidates = liveProcesses().filter(
      ({ pid, started }) => started >= this.notBefore && pid !== process.pid,
    );
    const members = new Set(candidates.filter((candidate) => this.recognises(candidate)));
    for (const { pid, started } of members) {
      this.seen.set(pid, started);
      for (const candidate of candidates) if (candidate.parent === pid) members.add(candidate);
    }
    return [...members];
  }

  /**
   * Sends SIGTERM, and SIGKILL to whatever is left after the grace. `supervises` picks out members that end by
   * themselves after the others and get no SIGTERM. Answers how many members there were.
   */
  async end(graceMs: number, supervises: (member: LiveProcess) => boolean = () => false): Promise<number> {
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
        for (const { pid } of targets) sendSignal(pid, 'SIGTERM');
        asked = targets.length > 0;
      }
      await sleep(pause);
    }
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
