import { EventEmitter } from 'node:events';
import { watch, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Daemon } from '../pitfalls/support/daemon.js';
import { linesOf } from './workload.js';

export type Mode = 'merge queue' | 'pull requests';

const OF_A_RUN = [
  'prepare',
  'setup',
  'execute',
  'check',
  'commit',
  'signing',
  'publish',
  'report',
  'release',
];
const SHARED = ['start', 'recovery', ...OF_A_RUN, 'spare', 'notification'];

export const PHASES: Record<Mode, string[]> = {
  'merge queue': [...SHARED, 'merge', 'merge-checks', 'merge-push'],
  'pull requests': [...SHARED, 'pull-request', 'comment', 'forge-merge'],
};

/** These are over in a few hundredths of a second, so a kill that is aimed at one does not wait. */
export const BRIEF = [
  'signing',
  'spare',
  'merge-checks',
  'notification',
  'merge-push',
  'pull-request',
  'comment',
  'forge-merge',
];

/** What one daemon is doing, as its log, the scripts and the servers around it tell. */
export class Activity extends EventEmitter<{ began: [phase: string] }> {
  /** By task, or by skill call. */
  private readonly logged = new Map<string, string>([['daemon', 'start']]);
  private readonly requests: { phase: string; isOpen: () => boolean }[] = [];
  private readonly watcher;
  private linesRead = 0;

  constructor(
    daemon: Daemon,
    /** Scripts add `+phase` and `-phase` to this file. */
    private readonly file: string,
  ) {
    super();
    writeFileSync(file, '');
    this.watcher = watch(file, () => this.readFile());
    createInterface(daemon.stderr).on('line', (line) => line.endsWith('}') && this.readLog(line));
  }

  request(phase: string, isOpen: () => boolean) {
    this.requests.push({ phase, isOpen });
    this.emit('began', phase);
  }

  /** Stops watching, and answers the phases that are under way. */
  end() {
    this.watcher.close();
    const lines = linesOf(this.file);
    const times = (wanted: string) => lines.filter((line) => line === wanted).length;
    return new Set([
      ...this.logged.values(),
      ...this.requests.filter(({ isOpen }) => isOpen()).map(({ phase }) => phase),
      ...lines.map((line) => line.slice(1)).filter((phase) => times(`+${phase}`) > times(`-${phase}`)),
    ]);
  }

  private readFile() {
    const fresh = linesOf(this.file).slice(this.linesRead);
    this.linesRead += fresh.length;
    for (const line of fresh) if (line[0] === '+') this.emit('began', line.slice(1));
  }

  private readLog(line: string) {
    const { msg, task, step, invocationId } = JSON.parse(line);
    if (msg === 'Step') this.enter(task, step === 'done' ? null : step);
    else if (msg.startsWith('A skill call '))
      this.enter(invocationId, msg.endsWith('began') ? 'merge' : null);
    else if (msg.startsWith('An interrupted run '))
      this.enter(task, msg.endsWith('saved') ? 'recovery' : null);
    else if (msg === 'Listening') this.emit('began', 'start');
    else if (msg === 'Session opened') this.logged.delete('daemon');
  }

  private enter(key: string, phase: string | null) {
    if (!phase) return void this.logged.delete(key);
    this.logged.set(key, phase);
    this.emit('began', phase);
  }
}
