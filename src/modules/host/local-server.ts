import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SettingsError } from '../errors/errors.js';
import type { Settings } from '../config/settings.js';
import { FileLock } from '../process/linux/file-lock.js';

export interface LocalServer {
  readonly url: string;
  readonly operatorKey: string;
}

const fileOf = ({ host }: Settings, name: string): string => join(host.dataDir, 'server', name);

/**
 * Tells this machine's commands where the built-in server listens, until the returned function is called.
 * The lock dies with the process, so an address that a killed server left behind is never trusted.
 */
export async function announceServer(settings: Settings, url: string): Promise<() => void> {
  const address = fileOf(settings, 'address');
  const lock = await FileLock.take(address, 1);
  if (!lock) {
    throw new SettingsError(
      `Another server is using ${settings.host.dataDir}. Stop it, or set CONTROL_PLANE_DATA_DIR.`,
    );
  }
  writeFileSync(address, `${url}\n`);
  return () => lock.release();
}

/** The built-in server of this data folder, if one is running. */
export function findLocalServer(settings: Settings): LocalServer | null {
  const address = fileOf(settings, 'address');
  const url = existsSync(address) && FileLock.isHeld(address) && readFileSync(address, 'utf8').trim();
  return url ? { url, operatorKey: readFileSync(fileOf(settings, 'operator.key'), 'utf8').trim() } : null;
}
