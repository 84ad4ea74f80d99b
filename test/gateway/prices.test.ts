import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AnswerReader, modelAskedFor } from '../../src/modules/gateway/answer-reader.js';
import { Prices } from '../../src/modules/gateway/prices.js';

const prices = await Prices.load();
const events = (...all: unknown[]) => all.map((data) => `data: ${JSON.stringify(data)}\n\n`).join('');

function countsOf(answer: string, isStream: boolean, size = Infinity) {
  let last: unknown;
  const reader = new AnswerReader(
    (usage, model) => (last = { model, ...prices.countsIn(usage) }),
    isStream ? 'text/event-stream' : 'application/json',
  );
  const bytes = Buffer.from(answer);
  for (let at = 0; at < bytes.length; at += size) reader.take(bytes.subarray(at, at + size));
  reader.end();
  return last;
}

const anthropic = { input_tokens: 10, cache_read_input_tokens: 80, cache_creation_input_tokens: 10 };
const responses = { input_tokens: 100, input_tokens_details: { cached_tokens: 80 }, output_tokens: 20 };
const chat = { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 80 }, completion_tokens: 20 };
const google = { promptTokenCount: 100, cachedContentTokenCount: 80, candidatesTokenCount: 20 };

test.each([
  [
    "Anthropic's stream",
    events(
      { message: { model: 'm', usage: { ...anthropic, output_tokens: 1 } } },
      { delta: { text: 'я "usage": {"output_tokens": 999}' } },
      { usage: { input_tokens: 0, output_tokens: 20 } },
    ),
  ],
  ["Anthropic's whole answer", JSON.stringify({ model: 'm', usage: { ...anthropic, output_tokens: 20 } })],
  ['Responses', events({ response: { usage: null } }, { response: { model: 'm', usage: responses } })],
  ['Chat Completions', `${events({ usage: null }, { model: 'm', usage: chat })}data: [DONE]\n\n`],
  ["Google's stream", events({ modelVersion: 'm', usageMetadata: google })],
])('the usage of %s is read, however it is cut', (_, answer) => {
  const expected = { model: 'm', input_tokens: 100, cache_read_tokens: 80, output_tokens: 20 };
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 400 }), (size) => {
      expect(countsOf(answer, answer.startsWith('data'), size)).toMatchObject(expected);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('an answer that is no JSON, or has a usage of no known form, counts nothing', () => {
  expect(countsOf('data: {"usage": {\n\n', true)).toBeUndefined();
  expect(countsOf('{"usage":{"input_tokens":"many"}}', false)).toEqual({ model: undefined });
});

test("a model is priced by its provider's address or its name, and cached tokens cost less", () => {
  const counts = { input_tokens: 1e5, output_tokens: 1e4 };
  for (const model of ['claude-sonnet-4-5', 'anthropic/claude-sonnet-4-5', 'team/claude-sonnet-4-5[1m]'])
    expect(prices.costOf(counts, model, 'http://127.0.0.1/'), model).toBeCloseTo(0.45);
  expect(prices.costOf({ ...counts, cache_read_tokens: 1e5 }, 'claude-sonnet-4-5')).toBeCloseTo(0.18);
  expect(prices.knows('anthropic/claude-sonnet-4.5', 'https://openrouter.ai/api/v1')).toBe(true);
  expect(prices.knows('home-made')).toBe(false);
});

test.each([1, 7, Infinity])("reads Bedrock's frames in pieces of %s bytes, and prices its model", (size) => {
  const frame = (event: object) =>
    Buffer.concat([
      Buffer.from([0, 0, 1, 0x22, 0, 0, 0, 0x4b, 0xf0, 0x9f]),
      Buffer.from(JSON.stringify({ bytes: Buffer.from(JSON.stringify(event)).toString('base64'), p: 'abc' })),
      Buffer.from([0xe2, 0x22, 0xff, 0xc3]),
    ]);
  const bytes = Buffer.concat([
    frame({ message: { usage: anthropic } }),
    frame({ usage: { output_tokens: 20 } }),
  ]);
  let last;
  const reader = new AnswerReader(
    (usage) => (last = prices.countsIn(usage)),
    'application/vnd.amazon.eventstream',
  );
  for (let at = 0; at < bytes.length; at += size) reader.take(bytes.subarray(at, at + size));
  expect(last).toMatchObject({ input_tokens: 100, output_tokens: 20 });

  const path = '/model/us.anthropic.claude-sonnet-4-5-20250929-v1%3A0/invoke-with-response-stream';
  const model = modelAskedFor(Buffer.from('{}'), path)!;
  expect(model).toBe('us.anthropic.claude-sonnet-4-5-20250929-v1:0');
  for (const url of ['https://bedrock-runtime.eu-west-1.amazonaws.com/', 'https://models.example.com/'])
    expect(prices.knows(model, url), url).toBe(true);
});

test('a point release that the table lacks is priced as the one before it, and a new major version is not', () => {
  const counts = { input_tokens: 1e5, output_tokens: 1e4 };
  const pairs = [
    ['claude-sonnet-4-9', 'claude-sonnet-4-6'],
    ['claude-opus-4-9-20300101[1m]', 'claude-opus-4-8'],
    ['anthropic/claude-opus-4.9', 'claude-opus-4-8'],
    ['gpt-5.9-pro', 'gpt-5.5-pro'],
  ];
  for (const [unlisted, earlier] of pairs) {
    expect(prices.costOf(counts, earlier), earlier).toBeGreaterThan(0);
    expect(prices.costOf(counts, unlisted), unlisted).toBe(prices.costOf(counts, earlier));
  }
  expect(prices.knows('claude-opus-99-1')).toBe(false);
});
