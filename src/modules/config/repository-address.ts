import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { RepositorySource } from './profile.js';
import { absolutePath } from './setting-kinds.js';

/** Git's own rule: a colon before the first slash makes a URL, as in `https://…` and `git@host:name`. */
export function isUrl(address: string): boolean {
  return /^[^/]+:/.test(address);
}

/** Whether a local path has a work tree. The runner never uses such a repository as its mirror. */
export function isCheckout(path: string): boolean {
  return basename(path) === '.git' || existsSync(join(path, '.git'));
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

/** A password in any URL, or a user in an HTTP one, where it is usually a token. */
export function holdsCredentials(address: string): boolean {
  return /^https?:\/\/[^/]*@|^[\w+]+:\/\/[^/]*:[^/]*@/i.test(address);
}

export function forgeAt(address: string): RepositorySource {
  return { kind: 'forge', url: isUrl(address) ? address : absolutePath(address) };
}
