import { basename, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { fileURLToPath } from 'node:url';

const WITH_SCHEME = /^([a-z][a-z\d+.-]*:\/\/)(?:([^/]*)@)?(.*)$/is;
const SCP_STYLE = /^(?:[^/@]+@)?[^/:]+:/;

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

  /** What follows the host, without `.git` and the slashes at its ends. */
  get path(): string {
    const path = this.localPath ?? URL.parse(WITH_SCHEME.test(this.url) ? this.url : '')?.pathname;
    return unescape(trimmed(path ?? this.url.replace(SCP_STYLE, ''))).replace(/^\/+/, '');
  }

  /** The same for two spellings of one repository. Letter case counts only in a local path. */
  get identity(): string {
    return this.localPath?.replace(/\/\.git$/, '') ?? trimmed(this.url).toLowerCase();
  }

  get secrets(): string[] {
    const [user = '', password] = this.login ?? [];
    return this.userInfo ? [this.userInfo, password || user] : [];
  }

  /** The credentials that an HTTP address holds. */
  get login(): readonly [user: string, password: string] | null {
    if (!this.userInfo) return null;
    const [user = '', ...password] = this.userInfo.split(':');
    return [unescape(user), unescape(password.join(':'))];
  }

  /** Null unless the forge is reached over HTTP or HTTPS. */
  get origin(): string | null {
    return /^https?:/i.test(this.url) ? (URL.parse(this.url)?.origin ?? null) : null;
  }

  get usesSsh(): boolean {
    return !this.localPath && (!WITH_SCHEME.test(this.url) || /^(git\+)?ssh:/i.test(this.url));
  }

  /** Where the forge answers HTTP requests, with the port if that is known. Null for a folder. */
  get host(): string | null {
    if (this.localPath) return null;
    const url = URL.parse(WITH_SCHEME.test(this.url) ? this.url : `ssh://${this.url.split(':')[0]}`);
    return (this.origin ? url?.host : url?.hostname.toLowerCase()) || null;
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
    const inherits = this.userInfo && resolved.startsWith(`${this.url.split('/', 3).join('/')}/`);
    return inherits ? resolved.replace('://', () => `://${this.userInfo}@`) : resolved;
  }
}

function trimmed(url: string): string {
  return url.replace(/\/+$/, '').replace(/\/?\.git$/i, '');
}
