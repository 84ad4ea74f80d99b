import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { secretsInEnvironment } from '../../src/modules/portability/environment-secrets.js';
import { githubToken, noise, privateKey } from '../support/fake-secrets.js';
import { document, HELD, ORDINARY, planted, POOL, RUNS, testRedactor, traces } from './samples.js';

const { redactor } = testRedactor();

function streamed(text: string, sizes: number[]) {
  const stream = redactor.stream();
  let output = '';
  for (let at = 0, turn = 0; at < text.length;) {
    output += stream.write(text.slice(at, (at += sizes[turn++ % sizes.length] ?? 1)));
  }
  return output + stream.end();
}

const pieceSizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1, maxLength: 8 });

describe('nothing planted survives', () => {
  it('in a whole text', () => {
    fc.assert(
      fc.property(document, ({ text, cores }) => {
        expect(traces(text, cores)).not.toEqual([]);
        expect(traces(redactor.text(text), cores)).toEqual([]);
      }),
      RUNS,
    );
  });

  it('wherever a stream is split', () => {
    fc.assert(
      fc.property(document, pieceSizes, ({ text, cores }, sizes) => {
        expect(traces(streamed(text, sizes), cores)).toEqual([]);
      }),
      RUNS,
    );
  });

  it('wherever the text is cut to length, and the cut text fits', () => {
    fc.assert(
      fc.property(document, fc.nat(), ({ text, cores }, position) => {
        const limit = 1 + (position % text.length);
        const cut = redactor.text(text, limit);
        expect(traces(cut, cores)).toEqual([]);
        expect(cut.length).toBeLessThanOrEqual(limit);
        expect(cut).not.toMatch(/\p{Cs}/u);
        expect(redactor.text(cut)).toBe(cut);
      }),
      RUNS,
    );
  });

  it('at the place where the reading of a long text stops', () => {
    const filler = `${POOL}/${'a'.repeat(65_000)}\n`;
    fc.assert(
      fc.property(planted, fc.integer({ min: 2400, max: 2560 }), ({ text, core }, spaces) => {
        const long = `${filler}${POOL}/${'b'.repeat(spaces - 60)} ${text} ${'tail '.repeat(30_000)}`;
        expect(traces(redactor.text(long, 1000), [core])).toEqual([]);
      }),
      { ...RUNS, numRuns: 60 },
    );
  });

  it('in the keys and strings of JSON data', () => {
    fc.assert(
      fc.property(planted, fc.jsonValue({ maxDepth: 2 }), ({ text, core }, other) => {
        const safe = redactor.value({ other, list: [{ note: `saw ${text}` }], [text]: 1 });
        expect(traces(JSON.stringify(safe), [core])).toEqual([]);
      }),
      RUNS,
    );
  });

  it('of a private key whose end never came', () => {
    const key = privateKey();
    const body = key.split('\n').slice(1, -2).join('');
    for (let length = 40; length < key.length; length += 7) {
      expect(traces(streamed(`Key:\n${key.slice(0, length)}`, [13]), [body])).toEqual([]);
    }
  });

  it('of a line of many megabytes, after which the stream goes on', () => {
    const token = githubToken();
    const output = streamed(`${`${token} `.repeat(80_000)}\nnext line\n`, [65_536]);
    expect(traces(output, [token.slice(4)])).toEqual([]);
    expect(output).toMatch(/truncated \d+ chars\]\nnext line\n$/);
  });

  it('wherever colour codes fall', () => {
    fc.assert(
      fc.property(planted, fc.array(fc.nat(), { maxLength: 4 }), ({ text, core }, places) => {
        const characters = [...text];
        for (const place of places) characters[place % characters.length] += '\u001b[01;31m\u001b[K';
        expect(
          traces(stripVTControlCharacters(redactor.text(`Saw ${characters.join('')} here`)), [core]),
        ).toEqual([]);
      }),
      RUNS,
    );
  });

  it.each(['/home/я', 'ghp_'])(
    'at the start of an unbroken run of %s, ten million characters long',
    (unit) => {
      expect(redactor.text(unit.repeat(1e7 / unit.length))).toMatch(/^<(path|redacted)>/);
    },
  );

  it('of a held secret inside longer base64', () => {
    for (const user of ['a', 'ab', 'abc']) {
      const encoded = Buffer.from(`${user}:${HELD}`).toString('base64');
      expect(traces(redactor.text(`header ${encoded}`), [encoded.slice(4)])).toEqual([]);
    }
  });
});

describe('ordinary text', () => {
  const prose = fc.array(fc.constantFrom(...ORDINARY), { minLength: 1 }).map((lines) => lines.join('\n'));

  it('comes through unchanged, whole and in pieces', () => {
    fc.assert(
      fc.property(prose, pieceSizes, (text, sizes) => {
        expect(redactor.text(text)).toBe(text);
        expect(streamed(text, sizes)).toBe(text);
      }),
      RUNS,
    );
  });

  it('stays on the lines around what was planted', () => {
    fc.assert(
      fc.property(prose, planted, prose, (before, { text }, after) => {
        const output = redactor.text(`${before}\n${text}\n${after}`);
        expect([output.slice(0, before.length), output.slice(-after.length)]).toEqual([before, after]);
      }),
      RUNS,
    );
  });

  it('keeps counts, ids and switches in data', () => {
    const data = {
      inputTokens: 12,
      fencingToken: 3,
      tokenFile: 'a.txt',
      credentialClass: 'api_key',
      secret: false,
      token: null,
    };
    expect(redactor.value(data)).toEqual(data);
  });
});

describe('marks', () => {
  it.each([
    [`It used ${githubToken()}, twice.`, 'It used <redacted>, twice.'],
    ['"password": "x"', '"password": "<redacted>"'],
    ['https://bot:pass@host/r.git', 'https://bot:<redacted>@host/r.git'],
    [`a\n${privateKey()}b`, 'a\n<redacted private key>\nb'],
    ['Wrote /tmp/out.', 'Wrote <path>.'],
    [`${POOL}/TASK-1/app/main.ts:12:3`, '<path>/main.ts:12:3'],
    ['a\0b', 'a\uFFFDb'],
  ])('case %#', (text, expected) => {
    expect(redactor.text(text)).toBe(expected);
  });

  it('says how much was cut', () => {
    expect(redactor.text('word '.repeat(200), 200)).toBe(`${'word '.repeat(35)}w… [truncated 824 chars]`);
  });

  it('changes nothing the second time, whatever the text', () => {
    const fragment = fc.oneof(
      fc.string({ maxLength: 6 }),
      fc.constantFrom(
        'password',
        'token',
        '=',
        ': ',
        '"',
        '\\"',
        '/home/',
        '~/',
        '://',
        '@',
        '<path>',
        '<redacted>',
        'Bearer ',
        '\n',
        noise(24),
      ),
    );
    fc.assert(
      fc.property(fc.array(fragment, { maxLength: 30, size: 'max' }), (fragments) => {
        const once = redactor.text(`Start ${fragments.join('')}`);
        expect(once).toMatch(/^Start /);
        expect(redactor.text(once)).toBe(once);
      }),
      { ...RUNS, numRuns: RUNS.numRuns * 5 },
    );
  });
});

describe('secrets in the environment', () => {
  it('are told by their name, their place in a URL, or their name inside JSON', () => {
    const found = secretsInEnvironment({
      NPM_TOKEN: 'first-value',
      DEPLOY_KEY: noise(24),
      HTTPS_PROXY: 'http://bot:p%40ss-word@proxy:3128',
      SERVERS: '{"env":{"API_KEY":"inner-value"}}',
    });
    expect(found).toEqual(['first-value', noise(24), 'p%40ss-word', 'p@ss-word', 'inner-value']);
  });

  it('are not names, paths or stock words', () => {
    const environment = {
      CONTROL_PLANE_AGENT_KEY: 'backend-coder',
      GOOGLE_APPLICATION_CREDENTIALS: '/etc/google/key.json',
      POSTGRES_PASSWORD: 'postgres',
      DATABASE_URL: 'postgres://service:service@db/service',
    };
    expect(secretsInEnvironment(environment)).toEqual([]);
  });
});
