import { splitRaw } from '../../git/raw-paths.js';
import { startOf } from './clear-text.js';
import type { Copy } from './copy.js';
import type { StagingRepository } from '../staging/staging-repository.js';

const CIPHER_NAME = /crypt|cipher|sops|strongbox|vault|^(git-)?(age|gpg|openssl)\b/i;
/** What git-crypt, OpenSSL, age, GnuPG, Ansible, strongbox and sops write. */
const CIPHERTEXT =
  /^(?:.GITCRYPT|Salted__|U2FsdGVkX1|age-encryption\.org\/|-----BEGIN (?:AGE ENCRYPTED FILE|PGP MESSAGE)|\$ANSIBLE_VAULT|# STRONGBOX)|ENC\[AES256_GCM,/;
const FILES_TRIED = 3;

/** Those of the filters that keep files secret, going by their names or by what the repository has stored through them. */
export async function ciphersAmong(
  staging: StagingRepository,
  copy: Copy,
  filters: Iterable<string>,
): Promise<string[]> {
  const ciphers: string[] = [];
  for (const filter of new Set(filters))
    if (CIPHER_NAME.test(filter) || (await storesCiphertext(staging, copy, filter))) ciphers.push(filter);
  return ciphers;
}

async function storesCiphertext(staging: StagingRepository, copy: Copy, filter: string): Promise<boolean> {
  // A pathspec takes no other signs, and reads the attributes from a working tree.
  if (!copy.present || !/^[\w-]+$/.test(filter)) return false;
  const listing = await staging.bytes(['ls-files', '-z', '--stage', '--', `:(attr:filter=${filter})`], {
    workTree: copy.path,
    indexFile: copy.index,
  });
  const ids = splitRaw(listing).flatMap((line) => /^100\d+ (\w+)/.exec(line)?.[1] ?? []);
  for (const id of ids.slice(0, FILES_TRIED)) if (CIPHERTEXT.test(await startOf(staging, id))) return true;
  return false;
}
