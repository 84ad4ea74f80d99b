import { mkdir, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline/promises';
import writeFileAtomic from 'write-file-atomic';
import { createSecrets } from '../../config/redaction.js';
import { httpUrl } from '../../config/setting-kinds.js';
import type { Settings } from '../../config/settings.js';
import { readTextFile } from '../../config/text-file.js';
import { createClient } from '../../control-plane/create-client.js';
import { SettingsError } from '../../errors/errors.js';
import { note, print } from '../output.js';
import { loginFile } from './saved-login.js';

/** With no output stream, readline does not echo what is typed. */
async function askForKey(): Promise<string> {
  if (!process.stdin.isTTY) return readTextFile('-');
  const reader = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write('Your key: ');
  const answer = await new Promise<string>((resolve) =>
    reader.once('line', resolve).once('close', () => resolve('')),
  );
  reader.close();
  process.stderr.write('\n');
  return answer;
}

export async function login(settings: Settings, address: string): Promise<void> {
  const server = httpUrl.parse(address);
  if (!server) throw new SettingsError(`The server must be ${httpUrl.expected}.`);
  const apiKey = (await askForKey()).trim();
  if (!/^[!-~]+$/.test(apiKey))
    throw new SettingsError('That is not a key. Type or pipe in the one that "cpa user add" printed.');
  const client = createClient({
    settings,
    secrets: createSecrets(settings),
    server,
    apiKey,
    retrySeconds: 0,
  });
  const { principal } = await client.identity.context();
  const file = loginFile(settings);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, `${JSON.stringify({ server, apiKey })}\n`, { mode: 0o600 });
  print(`Logged in to ${server} as ${principal.displayName}.`);
  if (settings.connection.server) note('CONTROL_PLANE_SERVER outranks this login while it is set.');
}

export async function logout(settings: Settings): Promise<void> {
  await rm(loginFile(settings), { force: true });
  print('Logged out.');
}
