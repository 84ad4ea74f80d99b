import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { onTestFinished } from 'vitest';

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

/** A new OpenPGP key in a home of its own, whose `gpg-agent` ends with the test. */
export function openPgpKey(home: string) {
  mkdirSync(home, { mode: 0o700 });
  const env = { PATH: process.env.PATH, GNUPGHOME: home };
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { env, encoding: 'utf8', stdio: 'pipe' });
  onTestFinished(() => void run('gpgconf', '--kill', 'gpg-agent'));
  run('gpg', '--batch', '--passphrase', '', '--quick-gen-key', COMMITTER, 'ed25519');
  return { home, env, publicKey: run('gpg', '--armor', '--export', EMAIL) };
}
