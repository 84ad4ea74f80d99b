import { join } from 'node:path';
import { writeFiles } from './repositories.js';
import { toolsFolder } from './tools.js';

export const DUMMY_KEY = 'dummy-key-for-the-scripted-model';

const program = (name: string) => join(toolsFolder('agents'), 'node_modules/.bin', name);

const CODEX_CONFIG = (url: string, login: string) => `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
apps = false
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
stream_max_retries = 0
${login}
`;

const openCode = (url: string) => ({
  OPENCODE_CONFIG_CONTENT: JSON.stringify({
    model: 'anthropic/claude-sonnet-4-5',
    autoupdate: false,
    share: 'disabled',
    enabled_providers: ['anthropic'],
    provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
  }),
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  npm_config_offline: 'true',
  CONTROL_PLANE_AGENT_PASS_ENV: 'npm_config_offline',
});

/**
 * By adapter: the variables that point its real CLI at a scripted model and at nothing else, with a dummy key.
 * With `stored`, the key is in the CLI's own login file under `home`, and in no variable.
 */
export const AGENT_CLIS = {
  'claude-code'(url: string, home: string, stored = false) {
    const claudeAiOauth = { accessToken: DUMMY_KEY, expiresAt: 4e12, scopes: ['user:inference'] };
    if (stored) writeFiles(home, { '.claude/.credentials.json': JSON.stringify({ claudeAiOauth }) });
    return {
      CONTROL_PLANE_CLAUDE_BINARY: program('claude'),
      CONTROL_PLANE_CLAUDE_MODEL: 'claude-sonnet-4-5',
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: stored ? undefined : DUMMY_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_TELEMETRY: '1',
    };
  },

  codex(url: string, home: string, stored = false) {
    writeFiles(home, { '.codex/config.toml': CODEX_CONFIG(url, 'requires_openai_auth = true') });
    if (stored) writeFiles(home, { '.codex/auth.json': JSON.stringify({ OPENAI_API_KEY: DUMMY_KEY }) });
    return { CONTROL_PLANE_CODEX_BINARY: program('codex'), OPENAI_API_KEY: stored ? undefined : DUMMY_KEY };
  },

  opencode(url: string, home: string, stored = false) {
    const login = JSON.stringify({ anthropic: { type: 'api', key: DUMMY_KEY } });
    if (stored) writeFiles(home, { '.local/share/opencode/auth.json': login });
    return {
      ...openCode(url),
      CONTROL_PLANE_OPENCODE_BINARY: program('opencode'),
      ANTHROPIC_API_KEY: stored ? undefined : DUMMY_KEY,
    };
  },

  acp(url: string, home: string, stored = false) {
    return {
      ...AGENT_CLIS.opencode(url, home, stored),
      CONTROL_PLANE_OPENCODE_BINARY: undefined,
      CONTROL_PLANE_ACP_BINARY: program('opencode'),
      CONTROL_PLANE_ACP_ARGS: 'acp',
      CONTROL_PLANE_AGENT_PASS_ENV: 'npm_config_offline,OPENCODE_*,ANTHROPIC_API_KEY',
    };
  },
};

export type AgentName = keyof typeof AGENT_CLIS;
