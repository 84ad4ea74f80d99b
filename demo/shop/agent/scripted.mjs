// Stands in for a coding agent: it reads the prompt, makes the edit that it has ready, and runs the tests.
import { spawnSync } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { printReceipt, showVat } from './receipt.mjs';

const testOf = (name, expected) => `import assert from 'node:assert/strict';
import test from 'node:test';
import { ${name} } from './${name}.mjs';

test('${name}', () => assert.equal(${name}([{ cents: 500, count: 2 }]), ${expected}));
`;

const edits = {
  'describe it in the README'() {
    appendFileSync('README.md', '\n`total(items)` gives the price of an order in cents, with VAT.\n');
    return 'Described total() in the README, as the review asked.';
  },
  'Add VAT'() {
    writeFileSync(
      'total.mjs',
      `import { VAT_RATE } from '../libs/tax/index.mjs';
import { subtotal } from './order.mjs';

export const total = (items) => Math.round(subtotal(items) * (1 + VAT_RATE));
`,
    );
    writeFileSync('total.test.mjs', testOf('total', '1200'));
    return 'Added total() and its test.';
  },
  'Show the VAT': showVat,
  'Print a receipt': printReceipt,
};

const prompt = await text(process.stdin);
const cue = Object.keys(edits).find((words) => prompt.includes(words));
if (!cue) {
  const reason =
    "The demo's agent is a script that knows only the demo's tasks. Start `cpa up` for a real one.";
  writeFileSync(process.env.CONTROL_PLANE_BLOCKED_FILE, reason);
  console.log(reason);
  process.exit(0);
}

const summary = edits[cue]();
const tests = spawnSync(process.execPath, ['--test', '--test-reporter=tap'], { encoding: 'utf8' });
if (tests.status !== 0) {
  console.error(tests.stdout);
  process.exit(1);
}
console.log(`${summary} Tests passed: ${/^# pass (\d+)/m.exec(tests.stdout)[1]}.`);
