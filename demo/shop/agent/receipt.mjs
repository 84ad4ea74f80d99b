// The edits for the task "Print a receipt", and for its review.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const replace = (path, old, fresh) =>
  writeFileSync(
    path,
    readFileSync(path, 'utf8').replace(old, () => fresh),
  );

const RECEIPT = `import { format } from '../../money/index.mjs';
import { grouped, priceOf } from '../order.mjs';
import { total } from '../total.mjs';

const WIDTH = 28;

/** A label on the left, and an amount on the right. */
function row(label, cents) {
  const amount = format(cents);
  return label.padEnd(WIDTH - amount.length) + amount;
}

/** The lines that the till prints for an order. */
export function receipt(items) {
  return [
    ...grouped(items).map((item) => row(\`\${item.count} x \${item.name}\`, priceOf(item))),
    '-'.repeat(WIDTH),
    row('To pay', total(items)),
  ];
}
`;

const TEST = `import assert from 'node:assert/strict';
import test from 'node:test';
import { receipt } from './receipt.mjs';

const tea = { name: 'Tea', cents: 500, count: 1 };

test('lists an item once', () => assert.match(receipt([tea, tea])[0], /^2 x Tea +€10.00$/));

test('ends with the total', () => assert.match(receipt([tea, tea]).at(-1), /^To pay +€12.00$/));
`;

export function printReceipt() {
  mkdirSync('print', { recursive: true });
  writeFileSync('print/receipt.mjs', RECEIPT);
  writeFileSync('print/receipt.test.mjs', TEST);
  replace(
    'order.mjs',
    "/** The order's",
    "/** One entry's price in cents. */\nexport const priceOf = ({ cents, count }) => cents * count;\n\n/** The order's",
  );
  replace(
    'order.mjs',
    '(sum, { cents, count }) => sum + cents * count',
    '(sum, item) => sum + priceOf(item)',
  );
  copyFileSync('agent/logo.png', 'assets/logo.png');
  return 'Added `receipt()`, which lists each item once, and a logo in one colour for the printer.';
}

export function showVat() {
  if (readFileSync('print/receipt.mjs', 'utf8').includes('VAT'))
    return 'This script knows no further change.';
  replace('print/receipt.mjs', 'grouped, priceOf }', 'grouped, priceOf, subtotal }');
  replace(
    'print/receipt.mjs',
    "    row('To pay'",
    "    row('VAT', total(items) - subtotal(items)),\n    row('To pay'",
  );
  replace(
    'print/receipt.test.mjs',
    "test('ends",
    "test('shows the VAT', () => assert.match(receipt([tea]).at(-2), /^VAT +€1.00$/));\n\ntest('ends",
  );
  return 'The receipt now shows the VAT on a line of its own, as the review asked.';
}
