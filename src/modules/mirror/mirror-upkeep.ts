import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { DAY_MS } from '../concurrency/timers.js';
import { ifMissing } from '../errors/errors.js';
import { FileLock } from '../process/linux/file-lock.js';
import type { Mirror } from './mirror.js';

/** Of 256 folders of loose objects, one is counted. */
const LOOSE_IN_SAMPLE = 8;
const PACKS = 20;

/** Packs a mirror that has grown untidy. It never drops an object, so no copy that borrows one can break. */
export async function tidyMirror(mirror: Mirror, signal: AbortSignal): Promise<boolean> {
  const list = async (folder: string): Promise<string[]> =>
    (await readdir(join(mirror.objectsDir, folder)).catch(ifMissing)) ?? [];
  const packs = await list('pack');
  if (
    (await list('17')).length < LOOSE_IN_SAMPLE &&
    packs.filter((name) => name.endsWith('.pack')).length < PACKS
  )
    return false;

  const lock = await FileLock.take(join(mirror.gitDir, 'control-plane-agent.lock'));
  if (!lock) return false;
  try {
    const options = { signal, tethered: true, config: [['pack.threads', '1']] as const };
    await mirror.run(['repack', '-d', '-l', '-q', '-n', '--geometric=2', '--no-write-bitmap-index'], options);
    await mirror.run(['pack-refs', '--all'], options);
    for (const name of packs.filter((entry) => /^(tmp_|\.tmp-)/.test(entry))) {
      const path = join(mirror.objectsDir, 'pack', name);
      const left = await stat(path).catch(ifMissing);
      if (left && Date.now() - left.mtimeMs > DAY_MS) await rm(path, { force: true });
    }
    return true;
  } finally {
    lock.release();
  }
}
