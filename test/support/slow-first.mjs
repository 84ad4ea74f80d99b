import { BaseSequencer } from 'vitest/node';

/** Short files that take minutes. */
const SLOW = /integration\/(install|image|agents|forges\/loop|spares\/tools)\.test\.ts$/;

/** With no earlier run to go by, Vitest starts the files with the most text first, and these would run alone at the end. */
export class SlowFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => Number(!SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
