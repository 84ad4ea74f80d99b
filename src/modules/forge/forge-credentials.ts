import { Injectable } from '@nestjs/common';
import { type ForgeApi, ForgeFailure } from '../adapter/api/forge-api.js';
import type { Forge } from '../adapter/api/forge.js';
import { Settings } from '../config/settings.js';
import { readTextFile } from '../config/text-file.js';
import { SettingsError } from '../errors/errors.js';
import { ForgeToken } from '../mirror/forge-token.js';
import { RemoteAddress } from '../mirror/remote-address.js';
import { Secrets } from '../portability/secrets.js';
import { AppTokens } from './app-tokens.js';
import type { ForgeCredential } from './forge-http.js';

/** The two ways to sign in to a forge's API: the operator's token, or an app. Git gets the same token. */
@Injectable()
export class ForgeCredentials {
  constructor(
    private readonly settings: Settings,
    private readonly token: ForgeToken,
    private readonly secrets: Secrets,
  ) {}

  fromToken(address: RemoteAddress): ForgeCredential {
    const { apiUrl, token, tokenFile } = this.settings.forge;
    if (!token && !tokenFile)
      throw new SettingsError(
        'Issues and pull requests need a token for the forge. Set FORGE_TOKEN or FORGE_TOKEN_FILE.',
      );
    this.token.addRepository(address);
    // An address that the operator has set for the API needs no further permission.
    const site = new RemoteAddress(address.origin ?? `https://${address.host}`);
    return {
      appUser: () => Promise.resolve(null),
      token: async () => {
        const current = await this.token.current();
        const withheld = apiUrl && current ? null : await this.token.whyWithheldFrom(site);
        if (!current || withheld) throw new ForgeFailure('credentials', withheld ?? 'There is no token.');
        return current;
      },
    };
  }

  fromApp(forge: Forge, api: () => ForgeApi, path: string): ForgeCredential {
    const { appId: id, appKeyFile } = this.settings.forge;
    const appToken = forge.appToken?.bind(forge);
    if (!appToken)
      throw new SettingsError(`CONTROL_PLANE_GITHUB_APP_ID is set, but the forge is ${forge.name}.`);
    if (!id || !appKeyFile)
      throw new SettingsError(
        "CONTROL_PLANE_GITHUB_APP_ID needs the App's key in CONTROL_PLANE_GITHUB_APP_KEY_FILE.",
      );
    const tokens = new AppTokens(async () => {
      const privateKey = await readTextFile(appKeyFile);
      if (!privateKey.trim())
        throw new SettingsError('The file that CONTROL_PLANE_GITHUB_APP_KEY_FILE names is empty.');
      const issued = await appToken(api(), path, { id, privateKey });
      this.secrets.add(issued.token);
      return issued;
    });
    const token = async (): Promise<string> => (await tokens.current()).token;
    this.token.takeFrom(token);
    return { token, appUser: async () => (await tokens.current()).user };
  }
}
