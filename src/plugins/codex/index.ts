import {
  API_VERSION,
  cliParameters,
  defineAdapter,
  definePlugin,
  type ParameterValues,
  type ProcessOptions,
  type Setup,
  type Turn,
} from 'control-plane-agent/plugin';
import { codexProviders, gatewayConfig, KEYS as credentials, loginKey } from './codex-providers.js';
import { cacheFolders, chooseSandbox, type Sandbox, SANDBOXES } from './codex-sandbox.js';
import { type CodexEvent, CodexStream, LOG_FILTER } from './codex-stream.js';

// prettier-ignore
const parameters = {
  ...cliParameters('codex'),
  sandbox: { type: 'string', choices: SANDBOXES, description: "Codex's own sandbox. Default: `workspace-write`, or `danger-full-access` where that cannot start."  },
  network: { type: 'boolean', default: true, description: 'Let commands in `workspace-write` use the network, loopback included.' },
  writableRoots: { type: 'list', description: 'Further folders that commands in `workspace-write` may change.' },
  credentialClass: { type: 'string', choices: ['subscription', 'api_key'], description: "A label for the report's metadata." },
} as const;

type Params = ParameterValues<typeof parameters>;

const codex = defineAdapter({
  name: 'codex',
  description: 'Codex.',
  parameters,
  credentials,
  variables: [
    'CODEX_HOME',
    'CODEX_CA_CERTIFICATE',
    'OPENAI_BASE_URL',
    'OPENAI_ORGANIZATION',
    'OPENAI_PROJECT',
  ],
  providers: codexProviders,
  metering: 'tokens',
  configFolders: [
    {
      path: '.codex',
      variable: 'CODEX_HOME',
      settings: ['config.toml', 'AGENTS.md', 'AGENTS.override.md', 'rules', 'skills'],
      logins: ['auth.json'],
      sessions: ['sessions'],
    },
  ],
  sessionKey: 'codexSessionId',
  mcp: true,

  async run(turn) {
    const sandbox = await chooseSandbox(turn, program(turn), turn.params.sandbox);
    const stream = new CodexStream(turn.trace, turn.resumeId, turn.params.model);
    const exit = await turn.exec<CodexEvent>({
      ...program(turn),
      args: commandLine(turn, sandbox),
      input: turn.prompt,
      onEvent: (event) => stream.take(event),
      isFinished: () => stream.finished,
      onStderr: (line) => stream.takeLog(line),
    });
    stream.assertCompleted(exit);
    return { metadata: { sandbox, credentialClass: turn.params.credentialClass } };
  },

  async diagnose(launcher) {
    const { exitCode } = await launcher.exec({ ...program(launcher), args: ['login', 'status'] });
    return exitCode === 0 || credentials.some((name) => launcher.variables[name])
      ? { ready: true }
      : { ready: false, cause: 'Codex is not logged in. Run `codex login`, or set OPENAI_API_KEY.' };
  },
});

function program({ params, variables }: Setup<Params>): ProcessOptions {
  const env = {
    CODEX_API_KEY: loginKey(variables),
    RUST_LOG: LOG_FILTER,
  };
  return {
    command: params.binary,
    env,
  };
}

function commandLine(turn: Turn<Params>, sandbox: Sandbox): string[] {
  const { params, directory, scratch, mcp, resumeId, variables } = turn;

  const config = {
    approval_policy: 'never',
    ...gatewayConfig(turn),
    // Otherwise it waits for ever for a provider that refuses connections.
    'features.unbounded_connection_retries': false,
    'sandbox_workspace_write.network_access': params.network,
    // A session keeps what --add-dir names, and each command fails once such a folder is gone.
    'sandbox_workspace_write.writable_roots': [
      scratch,
      ...cacheFolders(variables.HOME),
      ...(params.writableRoots ?? []),
    ],
    'shell_environment_policy.exclude': [...credentials, 'RUST_LOG'],
    ...(mcp && {
      [`mcp_servers.${mcp.name}.command`]: mcp.command,
      [`mcp_servers.${mcp.name}.args`]: mcp.args,
      [`mcp_servers.${mcp.name}.required`]: true,
      [`mcp_servers.${mcp.name}.default_tools_approval_mode`]: 'approve',
    }),
  };
  return [
    ...['exec', '--json', '--skip-git-repo-check', '--sandbox', sandbox, '--cd', directory],

    ...(params.model ? [`--model=${params.model}`] : []),
    // These JSON values are TOML values too.
    ...Object.entries(config).flatMap(([key, value]) => ['-c', `${key}=${JSON.stringify(value)}`]),
    ...(resumeId ? ['resume', resumeId] : []),
    '-',
  ];
}

export default definePlugin({ apiVersion: API_VERSION, adapters: [codex] });
