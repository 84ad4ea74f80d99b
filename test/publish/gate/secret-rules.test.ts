import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Secrets } from '../../../src/modules/portability/secrets.js';
import { ContentScanner } from '../../../src/modules/publish/gate/content-scanner.js';
import { loadSecretRules } from '../../../src/modules/publish/gate/secret-rules.js';
import { CREDENTIALS } from './corpus/credentials.js';
import { MORE_CREDENTIALS } from './corpus/more-credentials.js';
import { PLACEHOLDERS, SAMPLES } from './corpus/samples.js';
import { FURTHER_CREDENTIALS } from './corpus/further-credentials.js';
import { FOURTH_SET } from './corpus/fourth-set.js';
import { LOOKS } from './corpus/values.js';

const scanner = new ContentScanner(await loadSecretRules(new Secrets()));
const found = async (path: string, content: string | Buffer) =>
  (await scanner.scan([Buffer.from(content)], path)).map(({ secret }) => secret);

describe('credentials are held', () => {
  it.each([...CREDENTIALS, ...MORE_CREDENTIALS, ...FURTHER_CREDENTIALS, ...FOURTH_SET])(
    '%s',
    async (_name, path, content) => {
      const missed = [];
      for (const [look, password] of Object.entries(LOOKS)) {
        if ((await found(path, content(password))).length === 0) missed.push(look);
      }
      expect(missed).toEqual([]);
    },
  );

  it('in a new .env, with 12 random characters and symbols', async () => {
    const signs = [
      ...'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!@#$%^&*()-_=+[]{};:,.<>?/|~',
    ];
    const password = fc.array(fc.noBias(fc.constantFrom(...signs)), { minLength: 12, maxLength: 12 });
    const missed = [];
    for (const value of fc.sample(password, { seed: 1, numRuns: 1000 })) {
      if ((await found('.env', `DB_PASSWORD=${value.join('')}\n`)).length === 0) missed.push(value.join(''));
    }
    expect(missed).toEqual([]);
  });
});

describe('samples pass', () => {
  it.each(Object.entries(SAMPLES))('%s', async (path, content) => {
    expect(await found(path, content)).toEqual([]);
  });

  it.each(PLACEHOLDERS)('the placeholder %j', async (value) => {
    expect([
      ...(await found('.env', `DB_PASSWORD=${value}\nAPI_TOKEN="${value}"\n`)),
      ...(await found('config/app.yaml', `password: ${value}\nclient_secret: '${value}'\n`)),
      ...(await found('settings.py', `SECRET_KEY = "${value}"\n`)),
    ]).toEqual([]);
  });
});
