import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../config/settings.js';
import { hasCode, SettingsError } from '../../errors/errors.js';

export interface Login {
  readonly server: string;
  readonly apiKey: string;
}

/** Apart from `credentials.json`, where a runner would find the person's key and take it for its own. */
export function loginFile({ connection }: Settings): string {
  return join(connection.configHome, 'control-plane', 'login.json');
}

export function savedLogin(settings: Settings): Login | null {
  const file = loginFile(settings);
  try {
    const { server, apiKey } = JSON.parse(new TextDecoder().decode(readFileSync(file))) as Partial<Login>;
    if (typeof server === 'string' && URL.canParse(server) && typeof apiKey === 'string')
      return { server, apiKey };
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return null;
  }
  throw new SettingsError(`${file} cannot be read as a login. Run "cpa login" again, or "cpa logout".`);
}

export function isSameServer(one: string, other: string): boolean {
  const plain = (address: string): string =>
    new URL(address).href.replace('//localhost', '//127.0.0.1').replace(/\/+$/, '');
  return plain(one) === plain(other);
}
