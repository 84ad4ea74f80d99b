import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ModelProvider, Setup, Turn } from 'control-plane-agent/plugin';

type Variables = Setup<unknown>['variables'];

const ANTHROPIC = 'https://api.anthropic.com';
/** In the order in which Claude Code prefers them. */
const KEYS = ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN'];

/**
 * At any address but Anthropic's, Claude Code gives up tool search, the streaming of tool input, its longest
 * context and, since it cannot check for it with a stand-in, fast mode.
 */
const AS_AT_ANTHROPIC = {
  _CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL: '1',
  ENABLE_TOOL_SEARCH: 'true',
  CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING: '1',
  CLAUDE_CODE_SKIP_FAST_MODE_NETWORK_ERRORS: '1',
};

export const FEATURE_VARIABLES = Object.keys(AS_AT_ANTHROPIC);

export function claudeProviders({ variables }: Setup<unknown>): ModelProvider[] {
  const { env: stored = {}, apiKeyHelper } = userSettings(variables);
  const all = { ...variables, ...stored };
  const uses = (cloud: string): boolean => /^(1|true|yes|on)$/i.test(all[`CLAUDE_CODE_USE_${cloud}`] ?? '');
  const key = KEYS.find((name) => all[name]) ?? '';
  const hasOwnLogin = Boolean(stored[key] || (apiKeyHelper && key === 'CLAUDE_CODE_OAUTH_TOKEN'));
  const usesKey = !hasOwnLogin && !['BEDROCK', 'VERTEX', 'FOUNDRY'].some(uses);
  const foundry =
    all.ANTHROPIC_FOUNDRY_BASE_URL ||
    (all.ANTHROPIC_FOUNDRY_RESOURCE &&
      `https://${all.ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com/anthropic`);
  const bedrock =
    all.ANTHROPIC_BEDROCK_BASE_URL ||
    `https://bedrock-runtime.${all.AWS_REGION || all.AWS_DEFAULT_REGION || 'us-east-1'}.amazonaws.com`;
  const headersVariable = 'ANTHROPIC_CUSTOM_HEADERS';
  return [
    {
      name: 'anthropic',
      keys: KEYS,
      url: usesKey ? all.ANTHROPIC_BASE_URL || ANTHROPIC : null,
      headersVariable,
    },
    {
      name: 'foundry',
      keys: ['ANTHROPIC_FOUNDRY_API_KEY'],
      url: (uses('FOUNDRY') && foundry) || null,
      headersVariable,
    },
    {
      name: 'bedrock',
      keys: ['AWS_BEARER_TOKEN_BEDROCK'],
      url: uses('BEDROCK') && !stored.AWS_BEARER_TOKEN_BEDROCK ? bedrock : null,
      headersVariable,
    },
  ];
}

/** Claude Code prefers its settings files to its environment, so these go on its command line too. */
export function gatewayAddresses({ gateways: { anthropic, foundry, bedrock } }: Turn<unknown>): Variables {
  return {
    ...(anthropic && { ANTHROPIC_BASE_URL: anthropic.url }),
    ...(foundry && { ANTHROPIC_FOUNDRY_BASE_URL: foundry.url, ANTHROPIC_FOUNDRY_RESOURCE: '' }),
    ...(bedrock && { ANTHROPIC_BEDROCK_BASE_URL: bedrock.url }),
  };
}

/** What the operator has set stays as it is. */
export function keptFeatures({ gateways: { anthropic }, variables }: Turn<unknown>): Variables {
  if (!anthropic || new URL(anthropic.providerUrl).origin !== ANTHROPIC) return {};
  return Object.fromEntries(Object.entries(AS_AT_ANTHROPIC).filter(([name]) => !variables[name]));
}

function userSettings({ HOME = '', CLAUDE_CONFIG_DIR }: Variables): {
  env?: Variables;
  apiKeyHelper?: string;
} {
  try {
    const text = readFileSync(join(CLAUDE_CONFIG_DIR || join(HOME, '.claude'), 'settings.json'), 'utf8');
    return Object(JSON.parse(text.replace(/^\uFEFF/, ''))) as object;
  } catch {
    // Claude Code too goes on without settings that it cannot read.
    return {};
  }
}
