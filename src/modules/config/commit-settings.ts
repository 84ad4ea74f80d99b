import { existsSync } from 'node:fs';
import { type Kind, path } from './setting-kinds.js';

export interface Identity {
  readonly name: string;
  readonly email: string;
}

export interface SigningKey {
  /** As git's `gpg.format` calls it. */
  readonly format: 'ssh' | 'openpgp';
  /** The absolute path of an SSH key, or the id of an OpenPGP key. */
  readonly key: string;
}

export const identity: Kind<Identity> = {
  expected: 'a name and an address, as in `Build Bot <bot@example.com>`',
  parse(text) {
    const [, name, email] = /^"?([^<>\p{Cc}]+?)"?\s*<\s*([^<>\s@]+@[^<>\s@]+)\s*>$/u.exec(text) ?? [];
    return name && email ? { name, email } : undefined;
  },
};

export const signingKey: Kind<SigningKey> = {
  expected: "an SSH key's path or an OpenPGP key's id",
  parse(text) {
    if (/[\r\n]|^-/.test(text)) return undefined;
    const file = path.parse(text);
    const isFile = file !== undefined && (text.includes('/') || existsSync(file));
    return isFile ? { format: 'ssh', key: file } : { format: 'openpgp', key: text };
  },
};
