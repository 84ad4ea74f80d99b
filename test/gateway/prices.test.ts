import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AnswerReader } from '../../src/modules/gateway/answer-reader.js';
import { Prices } from '../../src/modules/gateway/prices.js';

const prices = await Prices.load();
const events = (...all: unknown[]) => all.map((data) => `data: ${JSON.stringify(data)}\n\n`).join('');

function countsOf(answer: string, isStream: boolean, size = Infinity) {
  let last: unknown;
  const reader = new AnswerReader((usage, model) => (last = { model, ...prices.countsIn(usage) }), isStream);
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
