import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Site } from '../pitfalls/support/site.js';
import type { Random } from './random.js';

const FILE_COUNT = 120;

export const FILES = Array.from({ length: FILE_COUNT }, (_, index) => `files/${index % 12}/${index}.txt`);

/** What one task's agent is to do, and what it says it has done. */
export class Job {
  readonly edited: string;
  readonly doomed: string;
  private readonly journal: string;

  constructor(
    site: Site,
    readonly id: string,
    random: Random,
  ) {
    const first = random.below(FILE_COUNT);
    this.edited = FILES[first];
    this.doomed = FILES[(first + 1 + random.below(FILE_COUNT - 1)) % FILE_COUNT];
    this.journal = join(site.scripts, `${id}.journal`);
    const steps = Array.from({ length: 6 }, () =>
      random.pick(['write', 'edit', 'delete', 'commit', 'wait', 'wait']),
    );
    const plan = `edited=${this.edited} doomed=${this.doomed} steps='write ${steps.join(' ')}'\n`;
    writeFileSync(join(site.scripts, `${id}.plan`), plan);
  }

  get written() {
    return lines(this.journal).flatMap((entry) => {
      const [, file, line] = /^wrote (\S+) (.*)/.exec(entry) ?? [];
      return file ? [{ file, line }] : [];
    });
  }

  get deleted() {
    return lines(this.journal).includes(`deleted ${this.doomed}`);
  }

  /** What the agent found wrong with its surroundings. */
  get faults() {
    return lines(`${this.journal}.faults`);
  }
}

const lines = (path: string) =>
  existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
