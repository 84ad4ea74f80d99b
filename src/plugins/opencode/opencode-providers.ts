import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { ModelProvider, Setup, Turn } from 'control-plane-agent/plugin';

type Variables = Setup<unknown>['variables'];

export type ProviderConfigs = Readonly<
  Record<
    string,
    { api?: string; env?: string[]; options?: { baseURL?: string; apiKey?: string } } | undefined
  >
>;

interface Config {
  readonly provider?: ProviderConfigs;
  readonly enabled_providers?: readonly string[];
  readonly disabled_providers?: readonly string[];
}

const BUILT_IN: Readonly<Record<string, { key: string; url: string; urlVariable?: string } | undefined>> = {
  anthropic: {
    key: 'ANTHROPIC_API_KEY',
    url: 'https://api.anthropic.com/v1',
    urlVariable: 'ANTHROPIC_BASE_URL',
  },
  google: { key: 'GOOGLE_GENERATIVE_AI_API_KEY', url: 'https://generativelanguage.googleapis.com/v1beta' },
  openai: { key: 'OPENAI_API_KEY', url: 'https://api.openai.com/v1', urlVariable: 'OPENAI_BASE_URL' },
  opencode: { key: 'OPENCODE_API_KEY', url: 'https://opencode.ai/zen/v1' },
  'opencode-go': { key: 'OPENCODE_API_KEY', url: 'https://opencode.ai/zen/go/v1' },
  openrouter: { key: 'OPENROUTER_API_KEY', url: 'https://openrouter.ai/api/v1' },
};

const VARIABLE = /\{env:(\w+)\}/g;

/** The built-in providers, and those of the operator's configuration that take their key from a variable. */
export function openCodeProviders({ variables }: Setup<unknown>): ModelProvider[] {
  const configs = readConfigs(variables);
  const { enabled_providers: enabled, disabled_providers: disabled } = Object.assign(
    {},
    ...configs,
  ) as Config;
  const dataHome = variables.XDG_DATA_HOME || join(variables.HOME ?? '', '.local/share');
  const logins = readJson(join(dataHome, 'opencode/auth.json'));
  const names = new Set([
    ...Object.keys(BUILT_IN),
    ...configs.flatMap(({ provider }) => Object.keys(provider ?? {})),
  ]);

  return [...names].flatMap((name): ModelProvider[] => {
    const layers = configs.map(({ provider }) => provider?.[name]).reverse();
    const { key, url: usual, urlVariable = '' } = BUILT_IN[name] ?? {};
    const apiKey = layers.map((layer) => layer?.options?.apiKey).find(Boolean);
    const named = /^\{env:(\w+)\}$/.exec(apiKey ?? '')?.[1];
    const keys = named ? [named] : (layers.find((layer) => layer?.env)?.env ?? (key ? [key] : []));
    const given = [...layers.map((layer) => layer?.options?.baseURL), ...layers.map((layer) => layer?.api)]
      .find(Boolean)
      ?.replace(VARIABLE, (_, variable: string) => variables[variable] ?? '');
    const url = given || variables[urlVariable] || usual;
    const isOff = (enabled && !enabled.includes(name)) || disabled?.includes(name);
    const hasOwnLogin = !named && (apiKey || name in logins);
    const withheld = key ? [{ name, keys: [key], url: null }] : [];
    if (isOff || hasOwnLogin) return withheld;
    // An address that only OpenCode can work out leaves the provider as it is.
    return url && !url.includes('{') ? [{ name, keys, url }, ...withheld] : [];
  });
}

export function throughGateways({ gateways }: Turn<unknown>, given: ProviderConfigs = {}): ProviderConfigs {
  const moved = Object.entries(gateways).map(
    ([name, gateway]) =>
      [name, { ...given[name], options: { ...given[name]?.options, baseURL: gateway?.url } }] as const,
  );
  return { ...given, ...Object.fromEntries(moved) };
}

/** Each outranks those before it. */
function readConfigs(variables: Variables): Config[] {
  const {
    HOME = '',
    XDG_CONFIG_HOME,
    OPENCODE_CONFIG,
    OPENCODE_CONFIG_DIR,
    OPENCODE_CONFIG_CONTENT,
  } = variables;
  const filesIn = (folder: string): string[] => [
    join(folder, 'opencode.json'),
    join(folder, 'opencode.jsonc'),
  ];
  const own = join(XDG_CONFIG_HOME || join(HOME, '.config'), 'opencode');
  const files = [
    join(own, 'config.json'),
    ...filesIn(own),
    ...(OPENCODE_CONFIG ? [OPENCODE_CONFIG] : []),
    ...(OPENCODE_CONFIG_DIR ? filesIn(OPENCODE_CONFIG_DIR) : []),
  ];
  return [...files.map(readJson), parseJson(OPENCODE_CONFIG_CONTENT ?? '')];
}

function readJson(file: string): object {
  return existsSync(file) ? parseJson(readFileSync(file, 'utf8')) : {};
}

/** It takes what it can from a damaged text, of which OpenCode will complain itself. */
function parseJson(text: string): object {
  const { parse } = createRequire(import.meta.url)('jsonc-parser') as typeof import('jsonc-parser');
  return Object(parse(text.replace(/^\uFEFF/, ''))) as object;
}
