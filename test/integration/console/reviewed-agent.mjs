import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

/**
 * Plays `<TEST_SCRIPTS>/<title>.json`: `write` has files in base64 and `move` renames. It leaves its prompt beside
 * the script, and with `waits` it goes on until it is stopped.
 */
async function run({ task, prompt, directory, signal, trace }) {
  const script = join(process.env.TEST_SCRIPTS, task.title);
  const {
    write = {},
    move = {},
    waits,
    asks,
    costUsd,
  } = existsSync(`${script}.json`) ? JSON.parse(readFileSync(`${script}.json`, 'utf8')) : {};
  for (const [from, to] of Object.entries(move)) renameSync(join(directory, from), join(directory, to));
  for (const [path, content] of Object.entries(write)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content, 'base64');
  }
  writeFileSync(`${script}.prompt`, prompt);
  if (costUsd) trace.usage({ costUsd });
  if (waits) await setTimeout(600_000, null, { signal });
  return asks ? { blocked: asks } : { summary: 'Changed __init__.py\nand the rest.' };
}

export default { apiVersion: 1, adapters: [{ name: 'reviewed', run }] };
