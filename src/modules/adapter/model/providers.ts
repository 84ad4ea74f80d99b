import type { Environment } from '../../config/settings.js';
import { TurnFailure } from '../api/turn-failure.js';
import type { ModelProvider } from '../api/model-provider.js';
import type { Executor } from '../executor.js';
import { isTextList } from '../loading/parameters.js';

/** A declared provider for which the environment has a key. */
export interface KeyedProvider extends Omit<ModelProvider, 'url'> {
  readonly url: URL | null;
  readonly headers: Readonly<Record<string, string>>;
}

/** Read anew for each turn, since a CLI's own settings may change. Bad ones are a `misconfigured` failure. */
export function keyedProviders({ adapter, params, agentVariables: variables }: Executor): KeyedProvider[] {
  const { providers = [] } = adapter;
  const declared = typeof providers === 'function' ? providers({ params, variables }) : providers;
  if (!Array.isArray(declared) || !declared.every(isProvider)) {
    throw new TurnFailure('misconfigured', `Each provider of ${adapter.name} needs a name, keys and a url.`);
  }
  return declared
    .map((provider) => ({ ...provider, keys: provider.keys.filter((name) => variables[name]?.trim()) }))
    .filter(({ keys }) => keys.length > 0)
    .map((provider) => ({
      ...provider,
      url: addressOf(provider, variables),
      headers: headersIn(variables[provider.headersVariable ?? ''] ?? ''),
    }));
}

function isProvider(provider: unknown): provider is ModelProvider {
  const { name, keys, url } = Object(provider) as ModelProvider;
  return typeof name === 'string' && isTextList(keys) && (url === null || typeof url === 'string');
}

function addressOf({ name, url, urlVariable = '' }: ModelProvider, variables: Environment): URL | null {
  if (url === null) return null;
  const given = variables[urlVariable]?.trim();
  const address = URL.parse(given || url);
  if (address && /^https?:$/.test(address.protocol)) return address;
  const what = given ? urlVariable : `The address of the provider ${name}`;
  throw new TurnFailure('misconfigured', `${what} is not usable. It must be an http:// or https:// address.`);
}

function headersIn(lines: string): Record<string, string> {
  const found = [...lines.matchAll(/^\s*([\w-]+)\s*:(.*)$/gm)];
  return Object.fromEntries(found.map(([, name = '', value = '']) => [name.toLowerCase(), value.trim()]));
}
