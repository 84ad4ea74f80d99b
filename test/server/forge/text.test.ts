import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Redactor } from '../../../src/modules/portability/redactor.js';
import { Secrets } from '../../../src/modules/portability/secrets.js';
import { isStatusComment } from '../../../src/modules/server/forge/status-comment.js';
import { describeFailure } from '../../../src/modules/server/forge/sync/ci.js';
import { mentions, visibleText } from '../../../src/modules/server/forge/text/incoming-text.js';
import { inert } from '../../../src/modules/server/forge/text/outgoing-text.js';
import { withWork } from '../../../src/modules/server/forge/text/pull-request-text.js';

describe('text from a forge', () => {
  it.each([
    'a <!-- HIDDEN --> b',
    'a\n\n<!-- HIDDEN\n\nand never closed',
    '![HIDDEN](http://x/a.png "HIDDEN")',
    '![HIDDEN][a]\n\n[a]: http://x/a.png',
    '[link](http://x "HIDDEN") [](http://x/HIDDEN) [b](<HIDDEN words>)',
    '[//]: # (HIDDEN)',
    '<img alt="HIDDEN > HIDDEN" src="http://x/a.png">',
    'a <span title=HIDDEN>b</span> <?php HIDDEN ?>',
    '<style>HIDDEN</style>',
    '```js HIDDEN\ncode\n```',
    '\u200B```\n<!-- HIDDEN -->\n```',
    '\uFEFFa\r\n<!--\r\nHIDDEN\r\n-->\r\nb',
  ])('loses what %j hides', (text) => expect(visibleText(text)).not.toMatch(/HIDDEN|IDDEN/));

  it('loses invisible characters', () =>
    expect(visibleText('a\u{E0041}\u202E\u200B\uFE0F\0\u001Bb')).toBe('ab'));

  it.each([
    '```html\n<!-- kept --><a title="t">\n```',
    'Use `<!-- x -->` in a List<String>, see [this](http://x/y).',
  ])('keeps %j', (text) => expect(visibleText(text)).toBe(text));

  it.each([
    ['@Bot, please', true],
    ['thanks @bot.', true],
    ['@bot-two @botany me@bot.org', false],
    ['> @bot please\n\nI agree', false],
    ['`@bot` <!-- @bot -->', false],
  ])('%j addresses the bot: %s', (text, expected) => expect(mentions(text, 'bot[bot]')).toBe(expected));
});

it("takes no reply from the token's own account for the status comment that it quotes", () => {
  const self = { id: '1' };
  const status = '<!-- control-plane-agent status 0 -->\n\nWhich file?';
  const verdicts = [status, `> ${status}\n\nAny.`].map((body) =>
    isStatusComment({ self }, { user: self, body }),
  );
  expect(verdicts).toEqual([true, false]);
});

describe('text for a forge', () => {
  it('reads the same, and holds nothing that a forge acts on', () => {
    const pieces = [
      '@',
      '#',
      '!',
      '1',
      'a',
      '/',
      '\n',
      '\r',
      ' ',
      '<',
      '!--',
      '&',
      ';',
      'GH-',
      '/issues/',
      '[',
      'Fixes ',
      'AB-',
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));
    const holds = (text: string) => {
      expect(inert(text).replaceAll('\u200B', '')).toBe(text.replaceAll('\r', ''));
      expect(inert(text)).not.toMatch(/@\w|[#!]\d|\bGH-\d|\/issues\/\d|^ *\/|<[a!]|&#|!\[|\bFixes AB-\d/m);
    };
    fc.assert(fc.property(texts, holds), { seed: 1, numRuns: 3000 });
  });

  it('goes under the heading of a template, and later replaces itself alone', () => {
    const work = (text) => `<!-- control-plane-agent task 1 -->\n${text}\n<!-- /control-plane-agent -->`;
    const first = withWork('<!--\n# Summary\n-->\r\n## What changed\r\n\r\n- [ ] Tested', work('one'));
    expect(first).toBe(`<!--\n# Summary\n-->\n## What changed\n\n${work('one')}\n\n- [ ] Tested`);
    expect(withWork(first.replace('[ ]', '[x]'), work('$& two'))).toBe(
      first.replace('[ ]', '[x]').replace('one', () => '$& two'),
    );
  });
});

it('gives the agent a log down to its last error, with no colours, times or secrets', () => {
  const secrets = new Secrets();
  secrets.add('a-made-up-secret-value');
  const lines = [
    'x'.repeat(500),
    '\u001B[31mgot a-made-up-secret-value\u001B[0m',
    '##[error]Exit code 1.',
    'Cleaning up',
  ];
  const log = lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}\r\n`).join('');
  const check = {
    id: '1',
    name: 'test',
    state: 'failed',
    description: '',
    url: null,
    commit: 'a'.repeat(40),
  } as const;
  expect(describeFailure(check, log, new Redactor(secrets), 40)).toMatch(
    /```\nx+\ngot <redacted>\n##\[error\]Exit code 1\.\n```$/,
  );
});
