/** Whether a filter keeps files secret, going by its name: git-crypt, transcrypt's `crypt`, sops and their kin. */
export function enciphers(filter: string): boolean {
  return /crypt|cipher|sops|strongbox|vault|^(git-)?(age|gpg|openssl)\b/i.test(filter);
}
