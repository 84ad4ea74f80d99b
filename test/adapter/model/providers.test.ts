import { expect, test } from 'vitest';
import { keyedProviders } from '../../../src/modules/adapter/model/providers.js';
import { keptFeatures } from '../../../src/plugins/claude-code/claude-providers.js';
import { writeFiles } from '../../support/repositories.js';
import { openFixture } from '../support.js';

/** Where each key would be sent, with nothing started. A key that is only withheld is left out. */
async function routes(adapter: string, environment: Record<string, string>, files = {}) {
  const fixture = await openFixture(adapter);
  writeFiles(fixture.home, files);
  const served = keyedProviders(fixture.executor(environment)).filter(({ url }) => url);
  return served.map(({ name, keys, url }) => `${name} ${keys.join()} ${url}`);
}

const KEY = 'dummy-key';
const MINE = 'https://models.invalid/team';
const claudeSettings = (settings: object) => ({ '.claude/settings.json': JSON.stringify(settings) });
const toml = (text: string) => ({ '.codex/config.toml': text });
const jsonc = (provider: object) => ({
  '.config/opencode/opencode.jsonc': `\uFEFF// mine\r\n{ "provider": ${JSON.stringify(provider)}, }`,
});

// prettier-ignore
test.each<[string, Record<string, string>, object, string[]]>([
  ['claude-code', {}, {}, []],
  ['claude-code', { CLAUDE_CODE_OAUTH_TOKEN: KEY }, {}, ['anthropic CLAUDE_CODE_OAUTH_TOKEN https://api.anthropic.com/']],
  ['claude-code', { ANTHROPIC_AUTH_TOKEN: KEY, ANTHROPIC_API_KEY: '', ANTHROPIC_BASE_URL: MINE }, {}, [`anthropic ANTHROPIC_AUTH_TOKEN ${MINE}`]],
  ['claude-code', { ANTHROPIC_API_KEY: KEY }, claudeSettings({ env: { ANTHROPIC_BASE_URL: MINE } }), [`anthropic ANTHROPIC_API_KEY ${MINE}`]],
  ['claude-code', { ANTHROPIC_API_KEY: KEY }, claudeSettings({ env: { ANTHROPIC_AUTH_TOKEN: KEY } }), []],
  ['claude-code', { ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_USE_VERTEX: '1' }, {}, []],
  ['claude-code', { AWS_BEARER_TOKEN_BEDROCK: KEY }, {}, []],
  ['claude-code', { AWS_BEARER_TOKEN_BEDROCK: KEY }, claudeSettings({ env: { CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'eu-west-1' } }), ['bedrock AWS_BEARER_TOKEN_BEDROCK https://bedrock-runtime.eu-west-1.amazonaws.com/']],
  ['acp', { CONTROL_PLANE_ACP_BINARY: 'tool', GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: MINE, CONTROL_PLANE_AGENT_PASS_ENV: 'GEMINI_API_KEY,GOOGLE_*' }, {}, [`google GEMINI_API_KEY ${MINE}`]],
  ['acp', { CONTROL_PLANE_ACP_BINARY: 'tool', OPENAI_API_KEY: KEY, OPENAI_BASE_URL: MINE }, {}, []],
  ['codex', { OPENAI_API_KEY: KEY }, {}, ['openai OPENAI_API_KEY https://api.openai.com/v1']],
  ['codex', { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: MINE }, {}, [`openai OPENAI_API_KEY ${MINE}`]],
  ['codex', { OPENAI_API_KEY: KEY }, { '.codex/auth.json': '{}' }, []],
  ['codex', { OPENAI_API_KEY: KEY }, toml('model_provider = "ollama"'), []],
  ['codex', { OPENAI_API_KEY: KEY, TEAM_KEY: KEY, CONTROL_PLANE_AGENT_PASS_ENV: 'TEAM_KEY' }, toml(`model_provider = "team"\r\n[model_providers.team]\r\nbase_url = "${MINE}"\r\nenv_key = "TEAM_KEY"`), [`team TEAM_KEY ${MINE}`]],
  ['codex', { FORGE_TOKEN: KEY }, toml(`model_provider = "team"\n[model_providers.team]\nbase_url = "${MINE}"\nenv_key = "FORGE_TOKEN"`), []],
  ['opencode', { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: MINE }, {}, [`anthropic ANTHROPIC_API_KEY ${MINE}`]],
  ['opencode', { ANTHROPIC_API_KEY: KEY }, jsonc({ anthropic: { options: { baseURL: MINE } } }), [`anthropic ANTHROPIC_API_KEY ${MINE}`]],
  ['opencode', { ANTHROPIC_API_KEY: KEY }, { '.local/share/opencode/auth.json': '{"anthropic":{}}' }, []],
  ['opencode', { OPENAI_API_KEY: KEY, OPENCODE_CONFIG_CONTENT: '{"enabled_providers":["team"]}' }, jsonc({ team: { options: { baseURL: MINE, apiKey: '{env:OPENAI_API_KEY}' } } }), [`team OPENAI_API_KEY ${MINE}`]],
])('%s with %j and %j', async (adapter, environment, files, expected) => {
  expect(await routes(adapter, environment, files)).toEqual(expected);
});

test('an address or a configuration that cannot be used is refused, and no default takes its place', async () => {
  const bad = routes('claude-code', { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: 'models.invalid' });
  await expect(bad).rejects.toMatchObject({ kind: 'misconfigured' });
  await expect(routes('codex', { OPENAI_API_KEY: KEY }, toml('model = '))).rejects.toThrow('config.toml');
});

test("Claude Code keeps Anthropic's features only where the gateway leads to Anthropic", () => {
  const features = (providerUrl: string, variables = {}) =>
    keptFeatures({ gateways: { anthropic: { url: '', providerUrl } }, variables } as any);
  expect(features('https://api.anthropic.com/')).toMatchObject({ ENABLE_TOOL_SEARCH: 'true' });
  expect(features('https://api.anthropic.com/', { ENABLE_TOOL_SEARCH: 'false' })).not.toHaveProperty(
    'ENABLE_TOOL_SEARCH',
  );
  expect(features(MINE)).toEqual({});
});
