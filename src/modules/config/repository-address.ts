import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** Git's own rule: a colon before the first slash makes a URL, as in `https://…` and `git@host:name`. */
export function isUrl(address: string): boolean {
  return /^[^/]+:/.test(address);
}

/** Whether a local path has a work tree. The runner never uses such a repository as its mirror. */
export function isCheckout(path: string): boolean {
  return existsSync(join(path, '.git'));
}

/** The last segment without `.git`, which is the default folder of a copy. */
export function repositoryName(address: string): string {
  const segments = address.replace(/\/*(\.git)?\/*$/, '').split(/[/:]/);
  return (segments.at(-1) ?? '').replace(/^[.-]+/, '') || 'repository';
}

/** An address for a message: without the user, password or token that it may hold. */
export function withoutCredentials(address: string): string {
  return address.replace(/(:\/\/|^(?=[^/@]*:[^/@]*@)).*@/s, '$1').replace(/[?#].*/s, '');
}

/** Why git must not be given this URL, or null. */
export function urlFault(url: string): string | null {
  if (/^-|^[^/]*::|\p{Cc}/u.test(url) || (url.includes('://') && !URL.canParse(url))) {
    return 'is not a repository address. Use https://…, ssh://…, user@host:path or a local path';
  }
  return null;
}
