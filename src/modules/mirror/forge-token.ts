import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings.js';
import { readTextFile } from '../config/text-file.js';
import { messageOf } from '../errors/errors.js';
import { entryAt } from '../git/plain-file.js';
import type { RemoteAddress } from './remote-address.js';

const TOKEN = /^[\x21-\x7e]{1,8192}$/;
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/;

interface Reading {
  readonly token: string | null;
  /** Why the file gave none. */
  readonly problem: string | null;
}

/** The forge's token, and the one place to which it may go. */
@Injectable()
export class ForgeToken {
  private readonly repositoryHosts = new Set<string>();

  private source: (() => Promise<string>) | null = null;

  constructor(private readonly settings: Settings) {}

  /** For repositories that the operator has named. A submodule's address is no reason to trust a host. */
  addRepository({ host }: RemoteAddress): void {
    if (host) this.repositoryHosts.add(host);
  }

  /** For a token that is issued, such as an app's. It outranks the settings. */
  takeFrom(source: () => Promise<string>): void {
    this.source = source;
  }

  /** The origins that may get the token. There are none while it is unclear whose token it is. */
  get origins(): string[] {
    const named = this.settings.forge.host?.toLowerCase().replace(/:443$/, '');
    const [host, ...others] = named ? [named] : this.repositoryHosts;
    if (!host || others.length > 0) return [];
    return [`https://${host}`, ...(LOOPBACK.test(host) ? [`http://${host}`] : [])];
  }

  /** The token as it is now. Ask again for each request, and send it only to `origins`. */
  async current(): Promise<string | null> {
    return (await this.read()).token;
  }

  /** Why a token that is configured does not reach this address; null when it does, or when none is configured. */
  async whyWithheldFrom({ origin }: RemoteAddress): Promise<string | null> {
    const { token, problem } = await this.read();
    if (!origin) return null;
    if (!token) return problem;
    const [trusted] = this.origins;
    if (!trusted)
      return 'The repositories lie on several hosts, so FORGE_HOST must say which one gets the token.';
    return this.origins.includes(origin) ? null : `The token goes to ${trusted} alone, and not to ${origin}.`;
  }

  private async read(): Promise<Reading> {
    if (this.source) {
      return this.source().then(
        (token) => ({ token, problem: null }),
        (error: unknown) => ({ token: null, problem: `The app got no token. ${messageOf(error)}` }),
      );
    }
    const { token, tokenFile } = this.settings.forge;
    if (!tokenFile) return { token, problem: null };
    if (!entryAt(tokenFile))
      return { token, problem: 'The file that FORGE_TOKEN_FILE names does not exist.' };
    try {
      const stored = (await readTextFile(tokenFile)).trim();
      if (!TOKEN.test(stored))
        return { token, problem: 'FORGE_TOKEN_FILE must hold the token alone, in at most 8192 characters.' };
      return { token: stored, problem: null };
    } catch (error) {
      return { token, problem: `FORGE_TOKEN_FILE: ${messageOf(error)}` };
    }
  }
}
