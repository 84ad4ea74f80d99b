import fc from 'fast-check';
import { expect, it } from 'vitest';
import { acceptedAsComment } from '../../src/modules/control-plane/comment-text.js';
import { looksLikeCredential } from '../integration/contract/taimen/guards.js';

it.each([
  ['I need a token: CONTROL_PLANE_DEPLOY_TOKEN', 'I need a token: `CONTROL_PLANE_DEPLOY_TOKEN`'],
  ['a secret: config/settings/production.py:12', 'a secret: `config/settings/production.py`:12'],
  ['api_key="xxxxxxxxxxxxxxxxxxxx"', 'api_key="<redacted>"'],
  ['token=aB3-kQ9-Zx1-pL7-mN2', 'token=<redacted>'],
  ['Set it to sk-your-own-key-goes-here.', 'Set it to <redacted>.'],
  ['Rotate the token: it is old.', 'Rotate the token: it is old.'],
])('sends %j as %j', (text, sent) => {
  expect(acceptedAsComment(text)).toBe(sent);
});

it('leaves nothing for which Taimen refuses a comment', () => {
  const pieces = [
    ...['token', 'Secret', 'api-key', 'passwd', 'Bearer ', 'sk-', 'ghp_', 'xoxb-', 'AKIA', 'AIza', 'eyJ'],
    ...[':', '=', ': ', ' ', '\n', '"', "'", '`', '.', '/', '_', '-', '-----BEGIN RSA PRIVATE KEY-----'],
    ...['ABCDEFGHIJKLMNOP', 'some_long_plain_name', 'src/lib/file.ts', 'q8Zr4Lw2Xn7Vb1Km5T', 'abcdefgh'],
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: 'max' }), (parts) => {
      expect(looksLikeCredential(acceptedAsComment(parts.join('')))).toBe(false);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});
