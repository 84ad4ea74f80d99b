import type { GitConfig } from '../git/git-environment.js';
import type { ForgeToken } from './forge-token.js';
import type { RemoteAddress } from './remote-address.js';

/** GitHub wants this name with an App's token, and GitLab and Gitea take any. */
const TOKEN_USER = 'x-access-token';

export interface GitCredentials {
  readonly config: GitConfig;
  readonly env: Readonly<Record<string, string>>;
}

/**
 * Hands credentials to git through helpers, each bound to one origin, so that they are in no file and no command
 * line, and do not follow a redirect. A password in the address outranks the token.
 */
export async function gitCredentials(
  address: RemoteAddress | null,
  forgeToken: ForgeToken,
): Promise<GitCredentials> {
  const logins = new Map<string, readonly [user: string, password: string]>();
  const token = await forgeToken.current();
  if (token) for (const origin of forgeToken.origins) logins.set(origin, [TOKEN_USER, token]);
  if (address?.origin && address.login) {
    const [user, password] = address.login;
    logins.set(address.origin, [user, password || (logins.get(address.origin)?.[1] ?? '')]);
  }

  const config: [string, string][] = [];
  const env: Record<string, string> = {};
  for (const [index, [origin, [user, password]]] of [...logins].entries()) {
    const [userName, passwordName] = [`CPA_FORGE_USER_${index}`, `CPA_FORGE_PASSWORD_${index}`];
    const print = `printf 'username=%s\\npassword=%s\\n' "$${userName}" "$${passwordName}"`;
    const key = `credential.${origin}.helper`;
    // The empty value drops the operator's own helpers, one of which might store the password.
    config.push([key, ''], [key, `!f() { test "$1" != get || ${print}; }; f`]);
    Object.assign(env, { [userName]: user, [passwordName]: password });
  }
  return { config, env };
}
