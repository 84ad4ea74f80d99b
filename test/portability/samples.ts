import fc from 'fast-check';
import { Redactor } from '../../src/modules/portability/redactor.js';
import { Secrets } from '../../src/modules/portability/secrets.js';
import { noise, privateKey } from '../support/fake-secrets.js';

export const SEED = Number(process.env.CPA_TEST_SEED ?? 20270103);
export const RUNS = { seed: SEED, numRuns: Number(process.env.CPA_TEST_RUNS ?? 400) };

export const HELD = 'Kv7/held+sécret "9fQ2xW4mZr8T';
export const POOL = '/srv/cpa pool';

export function testRedactor() {
  const secrets = new Secrets();
  secrets.add(HELD);
  return { secrets, redactor: new Redactor(secrets, [POOL, '/data']) };
}

/** A text to plant, and the part of it that must not come out. */
export interface Planted {
  text: string;
  core: string;
}

const SHAPES: ((core: string) => string)[] = [
  ...[
    'ghp_',
    'github_pat_',
    'glpat-',
    'sk-',
    'sk-ant-api03-',
    'xoxb-',
    'npm_',
    'gsk_',
    'cp_0a1b2c3d_',
    'iam_pat_0123456789ab_',
  ].map((prefix) => (core: string) => prefix + core),
  (core) => `eyJhbGciOiJSUzI1NiJ9.${core}.${core}`,
  (core) => `Authorization: Bearer ${core}`,
  (core) => `authorization: Basic ${core}==`,
  (core) => `"password": "${core}"`,
  (core) => `{\\"client_secret\\":\\"${core}\\"}`,
  (core) => `password = 'two words ${core}'`,
  (core) => `export SERVICE_API_KEY=${core}`,
  (core) => `PAYMENTS_KEY=${core}`,
  (core) => `db_password: ${core}`,
  (core) => `--token ${core}`,
  (core) => `https://api.example.com/v1?access_token=${core}&page=2`,
  (core) => `https://bot:${core}@forge.example.com/r.git`,
  (core) => `https://${core}@forge.example.com/r.git`,
  (core) => `curl -sS -u bot:${core} https://example.com`,
  (core) => `machine example.com login bot password ${core}`,
  (core) => `<password>${core}</password>`,
  // Of a path the folders are private. The name of the file may stay.
  ...['/home/', '/Users/', '/tmp/', '/var/lib/', `${POOL}/`, '/data/', 'file:///srv/', '~/'].map(
    (root) => (core: string) => `${root}${core}/src/a.ts`,
  ),
  (core) => `C:\\Users\\${core}\\src\\a.ts`,
];

const KEY = privateKey();
const KEY_BODY = KEY.split('\n').slice(1, -2).join('');
const HELD_FORMS = [
  HELD,
  encodeURIComponent(HELD),
  JSON.stringify(HELD).slice(1, -1),
  Buffer.from(HELD).toString('base64'),
  Buffer.from(HELD).toString('hex'),
];

export const planted: fc.Arbitrary<Planted> = fc.oneof(
  {
    weight: 8,
    arbitrary: fc
      .tuple(fc.constantFrom(...SHAPES), fc.nat(), fc.integer({ min: 32, max: 60 }))
      .map(([shape, seed, length]) => {
        const core = `7${noise(length, seed).slice(3)}q9`;
        return { text: shape(core), core };
      }),
  },
  { weight: 1, arbitrary: fc.constantFrom(...HELD_FORMS).map((form) => ({ text: form, core: form })) },
  {
    weight: 1,
    arbitrary: fc
      .constantFrom(KEY, KEY.replaceAll('\n', '\r\n'), JSON.stringify(KEY), KEY.replace(/^/gm, '  12 | '))
      .map((text) => ({ text, core: KEY_BODY })),
  },
);

export const ORDINARY = [
  'Fixed task-123 and the disk-usage report in pages/home/x.ts.',
  'The token is refreshed before it expires; the password field is hidden.',
  'See https://example.com/home/docs and ./tmp/cache, or src/data/var/list.json.',
  'Поправил обработку ошибок 🙂',
  'const token = await getToken();',
  'function login(password: string, apiKey?: string): Promise<Token> {',
  'args->password = args->client_pw;',
  'self.token = token',
  'if (token === null) return;',
  'inputTokens: 1200, outputTokens: 35',
  'token: ${{ secrets.GITHUB_TOKEN }}',
  'POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set it}',
  'CONFIG_DEBUG_CREDENTIALS=y',
  'CACHE_KEY=app-v1-by-id-and-org-id',
  "import { Button } from '~/components/button';",
  'GET /api/v1/tasks?limit=50 gave 200',
  'pip install sk-learn-docs && ./cp_checkpoint.sh',
  'git@forge.example.com:team/service.git',
  'commit 4f7a94a0c1d2e3f405162738495a6b7c8d9e0f1a of run 0b0f6f0e-6a3c-4f0b-9d53-0c8e1f2a7b64',
  '#!/usr/bin/env bash',
  'curl -u "$USER:$PASSWORD" https://example.com',
];

const gap = fc.constantFrom(' ', '\n', '\r\n', '\t', ' (', ', ', ' `', ' \u001b[31m', ' \0 ');

/** Ordinary text with several things planted in it. */
export const document = fc
  .array(fc.tuple(fc.constantFrom(...ORDINARY), gap, planted, gap), { minLength: 1, maxLength: 5 })
  .map((parts) => ({
    text: parts.map(([words, before, { text }, after]) => words + before + text + after).join(''),
    cores: parts.map(([, , { core }]) => core),
  }));

/** The pieces of eight characters by which a secret could be recognised in `output`. */
export function traces(output: string, cores: string[]) {
  return cores.flatMap(
    (core) =>
      Array.from({ length: core.length - 7 }, (_, at) => core.slice(at, at + 8)).find((piece) =>
        output.includes(piece),
      ) ?? [],
  );
}
