import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { RUNNER_FILE } from '../../config/read-runner-file.js';
import { hasCode, SettingsError } from '../../errors/errors.js';
import { note, print } from '../output.js';
import { Checkout } from './checkout.js';
import { detectCargo, detectGo } from './compiled.js';
import { detectNode } from './node.js';
import { detectPython } from './python.js';
import type { Toolchain } from './toolchain.js';

const MOST_INPUTS = 200;
/** What an input would take for a pattern. */
const PATTERN_SIGN = /[*?[\]{}!\\]/;

export async function init(folder: string, options: { print?: boolean }): Promise<void> {
  const checkout = await Checkout.open(folder);
  const text = await proposeRunnerFile(checkout);
  if (options.print) return print(text.trimEnd());
  const path = join(checkout.root, RUNNER_FILE);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text, { flag: 'wx' }).catch((error: unknown) => {
    if (!hasCode(error, 'EEXIST')) throw error;
    throw new SettingsError(
      `${RUNNER_FILE} exists, and is left as it is. "cpa init --print" shows what would be written.`,
    );
  });
  print(text.trimEnd());
  note(`Wrote ${RUNNER_FILE}. Read it, then commit and push it: tasks take it from the base branch.`);
}

export async function proposeRunnerFile(checkout: Checkout): Promise<string> {
  const toolchains: Toolchain[] = [];
  for (const detect of [detectNode, detectPython, detectCargo, detectGo]) {
    const found = await detect(checkout);
    if (found) toolchains.push(found);
  }
  if (toolchains.length === 0)
    throw new SettingsError(
      `Found no project of npm, pnpm, yarn, uv, pip, cargo or Go at the top of ${checkout.root}. Write ${RUNNER_FILE} by hand: see docs/reference/runner-file.md.`,
    );
  const inputs = toolchains.flatMap((each) => each.inputs ?? []).filter((path) => checkout.has(path));
  const inputsSuffice =
    toolchains.every((each) => each.inputs) &&
    inputs.length <= MOST_INPUTS &&
    !inputs.some((path) => PATTERN_SIGN.test(path));
  const checks = toolchains.flatMap(({ name: tool, checks }) =>
    Object.entries(checks).map(([name, run]) => ({
      name: toolchains.length > 1 ? `${tool}-${name}` : name,
      run,
    })),
  );
  return stringify(
    {
      version: 1,
      setup: toolchains.map(({ setup }) => setup).join(' && '),
      setupInputs: inputsSuffice ? inputs : undefined,
      checks: checks.length > 0 ? checks : undefined,
    },
    { lineWidth: 0 },
  );
}
