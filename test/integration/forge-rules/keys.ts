import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

export const EMAIL = 'runner@example.invalid';
export const COMMITTER = `Build Bot <${EMAIL}>`;

/** A new SSH key at `path`, and the file with which git verifies its signatures. */
export function sshKey(path: string) {
  mkdirSync(dirname(path), { recursive: true });
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', EMAIL, '-f', path]);
  const publicKey = readFileSync(`${path}.pub`, 'utf8').trim();
  writeFileSync(`${path}.signers`, `${EMAIL} ${publicKey}\n`);
  return { path, publicKey, verify: ['-c', `gpg.ssh.allowedSignersFile=${path}.signers`] };
}
