import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, messageOf, SettingsError } from '../../errors/errors.js';
import type { Settings } from '../../config/settings.js';
import { parseJson } from '../../validation/parse-json.js';
import { isData } from '../../validation/problems.js';

type Records = Readonly<Record<string, Readonly<Record<string, unknown>> | null | undefined>>;

export function withoutEndSlash(url: string): string {
  return url.replace(/\/+$/, '');
}

/** The platform access token for IAM at `url`: from its variable, or else from the credentials file. */
export function findPlatformToken({ iam, connection }: Settings, url: string): string {
  if (!iam.tenant)
    throw new SettingsError(
      'CONTROL_PLANE_IAM_TENANT must be set with CONTROL_PLANE_IAM_URL (iam_tenant_required).',
    );
  if (iam.token) {
    if (['environment', 'ci'].includes(iam.credentialMode?.toLowerCase() ?? '')) return iam.token;
    throw new SettingsError(
      'IAM_PLATFORM_ACCESS_TOKEN is read only when IAM_CREDENTIAL_MODE is environment or ci (iam_environment_mode_required).',
    );
  }
  const file = join(connection.configHome, 'iam', 'credentials.json');
  const records = readRecords(file, { ownerOnly: true });
  const account = `${url}|${iam.tenant}`;
  const prefix = `${account}|`;
  // An entry under the account alone may say inside whose it is. If it does not, it is anybody's.
  const bare = records[account];
  const owner = typeof bare?.principalId === 'string' && bare.principalId ? bare.principalId : null;
  const named = Object.keys(records).flatMap((key) =>
    key.startsWith(prefix) ? key.slice(prefix.length) : [],
  );
  const stored = [...new Set([...named, ...(owner ? [owner] : [])])];
  if (!iam.principal && stored.length > 1) {
    throw new SettingsError(
      `${file} holds tokens of several principals. Set IAM_PRINCIPAL to one of ${stored.join(', ')} (iam_credential_ambiguous).`,
    );
  }
  const principal = iam.principal ?? stored[0];
  const token = (records[prefix + principal] ?? (!owner || owner === principal ? bare : null))?.token;
  if (typeof token === 'string' && token.trim()) return token.trim();
  throw new SettingsError(
    `There is no platform access token: ${file} has no entry "${prefix}${iam.principal ?? '<principal>'}". Add one, or set IAM_PLATFORM_ACCESS_TOKEN and IAM_CREDENTIAL_MODE=environment.`,
  );
}

/** The bearer key for `server`: from its variable, or else from the credentials file. */
export function findApiKey({ connection }: Settings, server: string): string {
  if (connection.apiKey) return connection.apiKey;
  const file = join(connection.configHome, 'control-plane', 'credentials.json');
  const records = readRecords(file, { ownerOnly: false });
  const key = (records[server] ?? records[`${server}/`])?.apiKey;
  if (typeof key === 'string' && key.trim()) return key.trim();
  throw new SettingsError(
    `There is no credential for ${server}. Set CONTROL_PLANE_IAM_URL or CONTROL_PLANE_API_KEY, or store a key in ${file}.`,
  );
}

function readRecords(file: string, { ownerOnly }: { ownerOnly: boolean }): Records {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return {};
    throw new SettingsError(`${file} cannot be read: ${messageOf(error)}`);
  }
  if (ownerOnly && (statSync(file).mode & 0o077) !== 0) {
    throw new SettingsError(`${file} is open to other users. Run: chmod 600 ${file}`);
  }
  const records = parseJson(text);
  if (!isData(records)) throw new SettingsError(`${file} is not a JSON object in UTF-8.`);
  return records as Records;
}
