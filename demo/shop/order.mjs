const MOST_OF_AN_ITEM = 99;

/** Throws for an item that the till cannot sell. */
export function check({ name, cents, count }) {
  if (!name) throw new RangeError('An item needs a name.');
  if (!Number.isInteger(cents) || cents < 0) throw new RangeError(`${name} has no price in cents.`);
  if (count < 1 || count > MOST_OF_AN_ITEM) throw new RangeError(`Nobody buys ${count} of ${name}.`);
}

/** One entry for each name, in the order of scanning. */
export function grouped(items) {
  const byName = new Map();
  for (const item of items) {
    const count = item.count + (byName.get(item.name)?.count ?? 0);
    byName.set(item.name, { ...item, count });
  }
  return [...byName.values()];
}

/** The order's price in cents, before tax. */
export const subtotal = (items) => items.reduce((sum, { cents, count }) => sum + cents * count, 0);
