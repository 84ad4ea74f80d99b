import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readStored, writeStored } from '../stored-json.js';
import type { Copy } from './copy.js';
import { readSetupLeft } from './setup-left.js';

const CHECKS_FILE = 'checks-left.json';

/** What a walk of the tree passed over. */
export interface PassedOver {
  readonly ignored: readonly string[];
  readonly dependencies?: readonly string[];
}

export function passedOver({ ignored, dependencies = [] }: PassedOver): string[] {
  return [...ignored, ...dependencies];
}

export function noteIgnoredByChecks(copy: Copy, before: PassedOver, after: PassedOver): void {
  const known = new Set(passedOver(before));
  const made = passedOver(after).filter((path) => !known.has(path));
  if (made.length > 0)
    writeStored(join(copy.stateDir, CHECKS_FILE), { ignored: [...byChecks(copy), ...made] });
}

export function forgetChecks({ stateDir }: Copy): void {
  rmSync(join(stateDir, CHECKS_FILE), { force: true });
}

/** The ignored paths that the agent did not make: `setup`'s, the checks', and those kept from an earlier task. */
export function ignoredOfOthers(copy: Copy): Set<string> {
  return new Set([
    ...readSetupLeft(copy).ignored,
    ...byChecks(copy),
    ...copy.state.kept.map((path) => `${path}/`),
  ]);
}

function byChecks({ stateDir }: Copy): readonly string[] {
  return readStored<PassedOver>(join(stateDir, CHECKS_FILE))?.ignored ?? [];
}
