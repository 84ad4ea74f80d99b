import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';

/** A new folder that the caller removes with `removeFolder`. */
export const makeFolder = () => realpathSync(mkdtempSync(join(tmpdir(), 'cpa-test-')));

export const removeFolder = (folder: string) =>
  execa('sh', ['-c', 'chmod -R u+rwX "$0"; rm -rf "$0"', folder], { reject: false });

/** A new folder that goes when the current test ends. */
export function scratch() {
  const folder = makeFolder();
  onTestFinished(async () => void (await removeFolder(folder)));
  return folder;
}
