import { createHash, generateKeyPairSync } from 'node:crypto';

/** Letters and digits that look generated, and are the same for the same seed. */
export function noise(length: number, seed: string | number = 0) {
  let text = 'aZ3';
  for (let round = 0; text.length < length; round++) {
    text += createHash('sha256').update(`${seed}/${round}`).digest('base64').replace(/\W/g, '');
  }
  return text.slice(0, length);
}

export const githubToken = (seed: string | number = 0) => ['ghp', noise(36, seed)].join('_');

export const privateKey = (passphrase?: string) =>
  generateKeyPairSync('rsa', {
    modulusLength: 1024,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: {
      type: 'pkcs1',
      format: 'pem',
      ...(passphrase && { cipher: 'aes-256-cbc', passphrase }),
    },
  }).privateKey;
