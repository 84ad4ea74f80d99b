import type * as Library from '@pydantic/genai-prices';

/** Counts by the price library's names, such as `input_tokens` and `cache_read_tokens`. */
export type Counts = Library.Usage;

/** Each wire format's usage, by a field that tells it from those after it. */
const FORMATS = [
  { field: 'promptTokenCount', providerId: 'google', flavor: 'default' },
  { field: 'prompt_tokens', providerId: 'openai', flavor: 'chat' },
  { field: 'input_tokens_details', providerId: 'openai', flavor: 'responses' },
  { field: 'input_tokens', providerId: 'anthropic', flavor: 'default' },
];

/** List prices, from the table that the library ships with. Nothing is fetched. */
export class Prices {
  private constructor(private readonly library: typeof Library) {}

  static async load(): Promise<Prices> {
    return new Prices(await import('@pydantic/genai-prices'));
  }

  /** Reads the usage object of a provider's answer. Null for one in no known format. */
  countsIn(usage: Readonly<Record<string, unknown>>): Counts | null {
    const format = FORMATS.find(({ field }) => field in usage);
    const provider = format && this.library.findProvider({ providerId: format.providerId });
    if (!provider) return null;
    const whole = { output_tokens: 0, completion_tokens: 0, ...usage };
    try {
      const answer = { model: '', modelVersion: '', usage: whole, usageMetadata: whole };
      return this.library.extractUsage(provider, answer, format.flavor).usage;
    } catch {
      return null;
    }
  }

  /** In dollars, or null for a model with no price. `model` may be `provider/model`. */
  costOf(counts: Counts, model: string, providerApiUrl?: string): number | null {
    const name = model.replace(/\[\w+\]$/, '');
    const [providerId = '', ...rest] = name.split('/');
    const tries: [string, Library.PriceOptions | undefined][] = [
      [name, providerApiUrl ? { providerApiUrl } : undefined],
      [rest.join('/'), { providerId }],
      [rest.at(-1) ?? name, undefined],
      // Bedrock's names, also behind a proxy of the operator's.
      [/(^|\.)anthropic\./.test(name) ? name : '', { providerId: 'aws' }],
    ];
    const totals = { input_tokens: counts.input_tokens, output_tokens: counts.output_tokens };
    for (const [id, options] of tries.filter(([id]) => id)) {
      const cost = this.price(counts, id, options) ?? this.price(totals, id, options);
      if (cost !== null) return cost;
    }
    return null;
  }

  knows(model: string, providerApiUrl?: string): boolean {
    return this.costOf({ input_tokens: 1, output_tokens: 1 }, model, providerApiUrl) !== null;
  }

  /** The library throws at counts that do not add up. */
  private price(counts: Counts, id: string, options?: Library.PriceOptions): number | null {
    try {
      return this.library.calcPrice(counts, id, options)?.total_price ?? null;
    } catch {
      return null;
    }
  }
}
