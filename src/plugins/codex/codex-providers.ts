import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type ModelProvider, type Setup, type Turn, TurnFailure } from 'control-plane-agent/plugin';

type Variables = Setup<unknown>['variables'];

interface Config {
  readonly model_provider?: string;
  readonly openai_base_url?: string;
  readonly model_providers?: Readonly<
    Record<string, { base_url?: string; env_key?: string; requires_openai_auth?: boolean } | undefined>
  >;
}

export const KEYS = ['CODEX_API_KEY', 'OPENAI_API_KEY'];
const OPENAI = 'https://api.openai.com/v1';

function homeOf({ HOME = '', CODEX_HOME }: Variables): string {
  return CODEX_HOME || join(HOME, '.codex');
}

/** The key that `codex exec` is to use. It reads only CODEX_API_KEY, and prefers it to a stored login. */
export function loginKey(variables: Variables): string | undefined {
  const loggedIn = existsSync(join(homeOf(variables), 'auth.json'));
  return variables.CODEX_API_KEY || (loggedIn ? undefined : variables.OPENAI_API_KEY);
}

/** The one provider that Codex's configuration selects, under its name there. */
export function codexProviders({ variables }: Setup<unknown>): ModelProvider[] {
  const config = readConfig(variables);
  const { model_provider: name = 'openai' } = config;
  const own = name === 'openai' ? undefined : config.model_providers?.[name];
  const usesLogin = (name === 'openai' || own?.requires_openai_auth) && loginKey(variables);
  const url = own ? own.base_url : config.openai_base_url || variables.OPENAI_BASE_URL;
  const keys = own?.env_key ? [own.env_key] : usesLogin ? KEYS : [];
  return [
    { name, keys, url: url || OPENAI, authorities: variables.CODEX_CA_CERTIFICATE },
    { name: 'unused', keys: KEYS, url: null },
  ];
}

/** The provider keeps its name and all its other settings, so Codex turns nothing off. */
export function gatewayConfig({ gateways }: Turn<unknown>): Record<string, string | undefined> {
  return Object.fromEntries(
    Object.entries(gateways).map(([name, gateway]) => [
      name === 'openai' ? 'openai_base_url' : `model_providers.${name}.base_url`,
      gateway?.url,
    ]),
  );
}

function readConfig(variables: Variables): Config {
  const [system, user] = ['/etc/codex', homeOf(variables)].map((folder) =>
    readToml(join(folder, 'config.toml')),
  );
  return { ...system, ...user, model_providers: { ...system?.model_providers, ...user?.model_providers } };
}

function readToml(file: string): Config {
  if (!existsSync(file)) return {};
  const { parse } = createRequire(import.meta.url)('smol-toml') as typeof import('smol-toml');
  try {
    return parse(readFileSync(file, 'utf8').replace(/^\uFEFF/, ''), { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    // The parser's further lines quote the file, which may hold a token.
    const [cause] = (error as Error).message.split('\n');
    throw new TurnFailure('misconfigured', `Codex's config.toml cannot be read: ${cause}`);
  }
}
