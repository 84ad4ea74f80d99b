import { randomUUID } from 'node:crypto';
import {
  API_VERSION,
  cliParameters,
  defineAdapter,
  definePlugin,
  type ParameterValues,
  type Turn,
} from 'control-plane-agent/plugin';
import { claudeProviders, FEATURE_VARIABLES, gatewayAddresses, keptFeatures } from './claude-providers.js';
import { ClaudeInput } from './claude-input.js';
import { type ClaudeEvent, ClaudeStream } from './claude-stream.js';

// prettier-ignore
const parameters = {
  ...cliParameters('claude'),
  fallbackModel: { type: 'string', description: 'Models, separated by commas, to use while the first is busy or unavailable.' },
  effort: { type: 'string', choices: ['low', 'medium', 'high', 'xhigh', 'max'], description: "How hard the model thinks. Default: Claude Code's own choice." },
  permissionMode: { type: 'string', choices: ['default', 'acceptEdits', 'plan', 'dontAsk', 'bypassPermissions'], default: 'acceptEdits', description: "Claude Code's permission mode." },
  'tools.allow': { type: 'list', description: 'Tools that run without asking. Default: `Bash` in the mode `acceptEdits`.' },
  'tools.deny': { type: 'list', description: 'Tools that never run.' },
  hooks: { type: 'boolean', default: false, description: "Run Claude Code hooks, the repository's included." },
} as const;

const claudeCode = defineAdapter({
  name: 'claude-code',
  description: 'Claude Code.',
  variablePrefix: 'CONTROL_PLANE_CLAUDE',
  parameters,
  credentials: [
    'ANTHROPIC_API_KEY',
    'ANTHROPIC_AUTH_TOKEN',
    'ANTHROPIC_CUSTOM_HEADERS',
    'ANTHROPIC_FOUNDRY_API_KEY',
    'AWS_BEARER_TOKEN_BEDROCK',
    'CLAUDE_CODE_OAUTH_TOKEN',
  ],
  variables: [
    'ANTHROPIC_*',
    'CLAUDE_CONFIG_DIR',
    'CLAUDE_CODE_DISABLE_*',
    'CLAUDE_CODE_MAX_*',
    'CLAUDE_CODE_USE_*',
    'DISABLE_TELEMETRY',
    'IS_SANDBOX',
    ...FEATURE_VARIABLES,
  ],
  providers: claudeProviders,
  metering: 'cap',
  configFolders: [
    {
      path: '.claude',
      variable: 'CLAUDE_CONFIG_DIR',
      settings: ['../.claude.json', 'settings.json', 'CLAUDE.md'],
      shown: ['agents', 'commands', 'hooks', 'output-styles', 'plugins', 'rules', 'skills'],
      logins: ['.credentials.json'],
      sessions: ['projects'],
    },
  ],
  sessionKey: 'claudeSessionId',
  mcp: true,

  async run(turn) {
    const sessionId = turn.resumeId ?? randomUUID();
    turn.trace.session(sessionId);
    const stream = new ClaudeStream(turn.trace);
    const input = new ClaudeInput(turn);
    const exit = await turn.exec<ClaudeEvent>({
      command: turn.params.binary,
      args: [...commandLine(turn), turn.resumeId ? '--resume' : '--session-id', sessionId],
      env: { DISABLE_AUTOUPDATER: '1', ...keptFeatures(turn), ...gatewayAddresses(turn) },
      input: input.lines,
      onEvent(event) {
        input.take(event);
        stream.take(event);
      },
      isFinished: () => stream.finished,
      // On SIGTERM it would end without saying what the turn has cost.
      stopSignal: 'SIGINT',
    });
    return stream.outcome(exit);
  },

  readiness({ params, variables }) {
    const refused = params.permissionMode === 'bypassPermissions' && process.getuid?.() === 0;
    return refused && !variables.IS_SANDBOX
      ? {
          ready: false,
          cause: 'Claude Code refuses bypassPermissions as root. Run as another user, or use acceptEdits.',
        }
      : { ready: true };
  },

  async diagnose(launcher) {
    const { exitCode } = await launcher.exec({
      command: launcher.params.binary,
      args: ['auth', 'status'],
    });
    const cause =
      'Claude Code is not logged in. Run `claude auth login`, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN.';
    return exitCode === 0 ? { ready: true } : { ready: false, cause };
  },
});

function commandLine(turn: Turn<ParameterValues<typeof parameters>>): string[] {
  const { params, mcp, scratch, readable, gateways, budgetUsd } = turn;
  const { permissionMode, model, fallbackModel, effort, hooks } = params;
  // Without the shell, an agent that may edit could not run the repository's tests.
  const allowed = params['tools.allow'] ?? (permissionMode === 'acceptEdits' ? ['Bash'] : []);
  // Without alwaysLoad, the model would have to search for the tools that the prompt names.
  const mcpServers = mcp ? { [mcp.name]: { command: mcp.command, args: mcp.args, alwaysLoad: true } } : {};
  const settings = { ...(!hooks && { disableAllHooks: true }), env: gatewayAddresses(turn) };
  const capsItself = budgetUsd !== null && Object.keys(gateways).length === 0;
  return [
    ...['--print', '--output-format', 'stream-json', '--verbose'],
    ...['--input-format', 'stream-json', '--replay-user-messages'],
    ...['--strict-mcp-config', '--mcp-config', JSON.stringify({ mcpServers })],
    ...option('--permission-mode', [permissionMode]),
    ...option('--model', model ? [model] : []),
    // A task may have chosen the fallback as its model.
    ...option('--fallback-model', fallbackModel && fallbackModel !== model ? [fallbackModel] : []),
    ...option('--effort', effort ? [effort] : []),
    ...option('--settings', [JSON.stringify(settings)]),
    ...option('--max-budget-usd', capsItself ? [budgetUsd.toFixed(8)] : []),
    ...option('--add-dir', [scratch, ...readable]),
    ...option('--allowedTools', [...allowed, ...(mcp ? [`mcp__${mcp.name}`] : [])]),
    // Work done in a worktree of its own making would not be in the copy.
    ...option('--disallowedTools', ['EnterWorktree', ...(params['tools.deny'] ?? [])]),
  ];
}

/** Joined by `=`, so that no value can pass for an option. */
function option(name: string, values: readonly string[]): string[] {
  return values.map((value) => `${name}=${value}`);
}

export default definePlugin({ apiVersion: API_VERSION, adapters: [claudeCode] });
