import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Random } from './random.js';

export const FILES = Array.from({ length: 120 }, (_, index) => `files/${index % 12}/${index}.txt`);

const STEPS = ['write', 'edit', 'delete', 'commit', 'spoil', 'wait', 'wait'];

/** What one task's agent is to do, and what it says it has done. */
export class Job {
  readonly title: string;
  readonly own: string;
  /** Unset until the operator has seen it. */
  task?: { id: string; publicId: string };
  issue?: number;
  private readonly journal: string;

  constructor(
    notes: string,
    readonly id: string,
    readonly edited: string,
    readonly doomed: string,
    random: Random,
  ) {
    this.title = `Job ${id}`;
    this.own = `work/${id}`;
    this.journal = join(notes, `${id}.journal`);
    const steps = Array.from({ length: 6 }, () => random.pick(STEPS));
    const plan = `edited=${edited} doomed=${doomed} steps='write ${steps.join(' ')}'\n`;
    writeFileSync(join(notes, `${id}.plan`), plan);
  }

  get written() {
    return linesOf(this.journal).flatMap((entry) => {
      const [, file, line] = /^wrote (\S+) (.*)/.exec(entry) ?? [];
      return file ? [{ file, line }] : [];
    });
  }

  get deleted() {
    return linesOf(this.journal).includes(`deleted ${this.doomed}`);
  }

  /** The turns that began with what `setup` had made ahead. */
  get turnsInSpares() {
    return linesOf(this.journal).filter((entry) => entry === 'began ahead').length;
  }
}

export const linesOf = (path: string) =>
  existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
