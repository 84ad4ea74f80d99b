import type { Forge } from '../adapter/api/forge.js';
import { SettingsError } from '../errors/errors.js';
import type { RemoteAddress } from '../mirror/remote-address.js';

export interface ForgeLocation {
  readonly apiUrl: string;
  /** Such as `owner/name`. */
  readonly path: string;
}

/** Where the API of a repository is, if its forge is of this kind. `apiUrl` is what the operator has set. */
export function locate(address: RemoteAddress, forge: Forge, apiUrl: string | null): ForgeLocation {
  const parts = address.path.split('/');
  const sitePath = apiUrl ? new URL(apiUrl).pathname.replace(/\/api\/.*|\/$/, '').slice(1) : '';
  const isUnderSitePath = !!sitePath && address.path.startsWith(`${sitePath}/`);
  const nested = forge.nestedGroups && !address.localPath;
  const siteParts = nested ? (isUnderSitePath ? sitePath.split('/').length : 0) : parts.length - 2;
  if (siteParts < 0 || parts.length - siteParts < 2)
    throw new SettingsError(`${address.url} does not end with a repository's owner and name.`);
  const path = parts.slice(siteParts).join('/');
  if (apiUrl) return { apiUrl, path };
  if (!address.host)
    throw new SettingsError(
      `${address.url} is a folder. For issues and pull requests, give the repository's address on its forge.`,
    );
  const site = new URL(
    [...parts.slice(0, siteParts), ''].join('/'),
    address.origin ?? `https://${address.host}`,
  );
  return { apiUrl: forge.apiUrl(site), path };
}
