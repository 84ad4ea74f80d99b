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

/** A point release's name: `claude-opus-5` and 6 in `claude-opus-5-6`, or `gpt-6` and 1 in `gpt-6.1-sol`. */
const POINT_RELEASE = /^(.*(?:claude-[a-z]+|gpt|gemini)-\d+)([-.])(\d{1,2})(?![\da-z])(.*)$/;
const DATE = /[-@]\d{4}-?\d\d-?\d\d/;

/** The names of the releases before this one in its major version, newest first. */
function earlierReleases(model: string): string[] {
  const [, major, separator, point, variant] = POINT_RELEASE.exec(model.replace(DATE, '')) ?? [];
  return Array.from({ length: Number(point ?? 0) }, (_, earlier) =>
    earlier === 0 ? `${major}${variant}` : `${major}${separator}${earlier}${variant}`,
  ).reverse();
}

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

  /**
   * In dollars, or null for a model with no price. `model` may be `provider/model`. A CLI's default model is often
   * newer than the table, so a point release that the table lacks is priced as the one before it.
   */
  costOf(counts: Counts, model: string, providerApiUrl?: string): number | null {
    for (const release of [model, ...earlierReleases(model)]) {
      const cost = this.listedCost(counts, release, providerApiUrl);
      if (cost !== null) return cost;
    }
    return null;
  }

  knows(model: string, providerApiUrl?: string): boolean {
    return this.costOf({ input_tokens: 1, output_tokens: 1 }, model, providerApiUrl) !== null;
  }

  private listedCost(counts: Counts, model: string, providerApiUrl?: string): number | null {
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

  /** The library throws at counts that do not add up. */
  private price(counts: Counts, id: string, options?: Library.PriceOptions): number | null {
    try {
      return this.library.calcPrice(counts, id, options)?.total_price ?? null;
    } catch {
      return null;
    }
  }
}
