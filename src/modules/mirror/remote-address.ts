import { basename, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import type { GitConfig } from '../git/git-environment.js';

const WITH_SCHEME = /^([a-z][a-z\d+.-]*:\/\/)(?:([^/]*)@)?(.*)$/is;
const SCP_STYLE = /^(?:[^/@]+@)?[^/:]+:/;

const CREDENTIAL_HELPER = `!f() { test "$1" != get || printf 'username=%s\\npassword=%s\\n' "$CPA_FORGE_USER" "$CPA_FORGE_PASSWORD"; }; f`;

/** A forge's URL or path, with any credentials set apart. */
export class RemoteAddress {
  /** With no password or token in it. */
  readonly url: string;
  /** Set when the forge is a folder on this host. */
  readonly localPath: string | null = null;
  private readonly userInfo: string | undefined;

  /** A relative path counts from `folder`. */
  constructor(text: string, folder = '.') {
    const [, scheme, userInfo, rest] = WITH_SCHEME.exec(text) ?? [];
    if (scheme?.toLowerCase() === 'file://') {
      this.localPath = resolve(fileURLToPath(text));
      this.url = text;
    } else if (scheme && /^https?:/i.test(scheme)) {
      this.url = `${scheme}${rest}`;
      this.userInfo = userInfo;
    } else if (scheme) this.url = `${scheme}${userInfo ? `${userInfo.split(':')[0]}@` : ''}${rest}`;
    else if (SCP_STYLE.test(text)) this.url = text;
    else this.url = this.localPath = resolve(folder, text);
  }

  /** The last path segment, without `.git`. */
  get name(): string {
    return basename(trimmed(this.localPath ?? this.url).replace(/^[^/]*:/, '')) || 'repository';
  }

  /** The same for two spellings of one repository. Letter case counts only in a local path. */
  get identity(): string {
    return this.localPath?.replace(/\/\.git$/, '') ?? trimmed(this.url).toLowerCase();
  }

  get secrets(): string[] {
    const [user, password] = this.credentials;
    return this.userInfo ? [this.userInfo, password || user] : [];
  }

  /** Hands the credentials to git through a helper, so that they are in no file and no command line. */
  get access(): { config: GitConfig; env: Record<string, string> } {
    if (!this.userInfo) return { config: [], env: {} };
    const [user, password] = this.credentials;
    const key = `credential.${this.origin}.helper`;
    return {
      config: [
        [key, ''],
        [key, CREDENTIAL_HELPER],
      ],
      env: { CPA_FORGE_USER: user, CPA_FORGE_PASSWORD: password },
    };
  }

  /** A submodule's URL as git reads it: relative to this one, and with these credentials on the same host. */
  resolve(url: string): string {
    let resolved = url;
    if (/^\.\.?\//.test(url)) {
      resolved = this.url.replace(/\/+$/, '');
      for (const step of url.split('/').filter((segment) => segment && segment !== '.'))
        resolved =
          step === '..'
            ? resolved.replace(/\/[^/:]*$|(?<=:)[^/:]*$/, '')
            : resolved.replace(/(?<!:)$/, '/') + step;
    }
    const inherits = this.userInfo && resolved.startsWith(`${this.origin}/`);
    return inherits ? resolved.replace('://', () => `://${this.userInfo}@`) : resolved;
  }

  private get origin(): string {
    return this.url.split('/').slice(0, 3).join('/');
  }

  private get credentials(): [user: string, password: string] {
    const [user = '', ...password] = (this.userInfo ?? '').split(':');
    return [unescape(user), unescape(password.join(':'))];
  }
}

function trimmed(url: string): string {
  return url.replace(/\/+$/, '').replace(/\/?\.git$/i, '');
}
