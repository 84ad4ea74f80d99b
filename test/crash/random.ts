import { createHash } from 'node:crypto';

/** Choices that are the same for the same seed. */
export class Random {
  private drawn = 0;

  constructor(private readonly seed: string) {}

  below(limit: number) {
    return createHash('sha256').update(`${this.seed}/${this.drawn++}`).digest().readUInt32BE() % limit;
  }

  pick<Item>(items: readonly Item[]) {
    return items[this.below(items.length)];
  }

  shuffle<Item>(items: readonly Item[]) {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }

  /** Hands out every item before it repeats one, so that a short run meets them all. */
  *deal<Item>(items: readonly Item[]): Generator<Item, never> {
    for (;;) yield* this.shuffle(items);
  }
}
