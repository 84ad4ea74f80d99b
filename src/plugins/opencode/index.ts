import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  API_VERSION,
  cliParameters,
  defineAdapter,
  definePlugin,
  type ParameterValues,
  type Setup,
  type Turn,
} from 'control-plane-agent/plugin';
import { openCodeProviders, type ProviderConfigs, throughGateways } from './opencode-providers.js';
import { type OpenCodeEvent, OpenCodeStream } from './opencode-stream.js';
import { RetryWait } from './retry-wait.js';

// prettier-ignore
const parameters = {
  ...cliParameters('opencode'),
  model: { type: 'string', variable: 'OPENCODE_MODEL', description: "As `provider/model`. Default: OpenCode's own choice." },
  agent: { type: 'string', variable: 'OPENCODE_AGENT', description: "One of OpenCode's agents." },
  retrySeconds: { type: 'integer', default: 90, description: 'The longest wait for OpenCode to repeat a request that the provider refused.' },
} as const;

type Params = ParameterValues<typeof parameters>;

interface Config {
  readonly instructions?: readonly string[];
  readonly mcp?: object;
  readonly provider?: ProviderConfigs;
}

const openCode = defineAdapter({
  name: 'opencode',
  description: 'OpenCode.',
  parameters,
  credentials: [
    'ANTHROPIC_API_KEY',
    'GOOGLE_GENERATIVE_AI_API_KEY',
    'OPENAI_API_KEY',
    'OPENCODE_API_KEY',
    'OPENROUTER_API_KEY',
  ],
  variables: [
    'OPENCODE_CONFIG*',
    'OPENCODE_DISABLE_*',
    'OPENCODE_PERMISSION',
    'ANTHROPIC_BASE_URL',
    'OPENAI_BASE_URL',
  ],
  providers: openCodeProviders,
  metering: 'stream',
  configFolders: [
    // Its sessions are in one database, which cannot be merged into the user's.
    { path: '.local/share/opencode', logins: ['auth.json'] },
    {
      path: '.config/opencode',
      settings:
        'opencode.json opencode.jsonc config.json AGENTS.md package.json agent agents command commands plugin plugins skill skills tool tools'.split(
          ' ',
        ),
      sessions: [],
    },
  ],
  sessionKey: 'openCodeSessionId',
  mcp: true,

  async run(turn) {
    const { params, directory, resumeId, task } = turn;
    const stream = new OpenCodeStream(turn.trace, params.model);
    const wait = new RetryWait(params.retrySeconds);
    const running = turn.exec<OpenCodeEvent>({
      command: params.binary,
      args: [
        // Without --auto, a question about permission ends the turn. Only its log tells of a request that it retries.
        ...['run', '--format', 'json', '--auto', '--print-logs', '--log-level', 'ERROR', '--dir', directory],
        resumeId ? `--session=${resumeId}` : `--title=${task.publicId}`,
        ...(params.model ? [`--model=${params.model}`] : []),
        ...(params.agent ? [`--agent=${params.agent}`] : []),
      ],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(turn)),
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        // It would start the repository's MCP servers, and rewrite its tracked opencode.json.
        OPENCODE_DISABLE_PROJECT_CONFIG: '1',
      },
      input: turn.prompt,
      onEvent(event) {
        wait.end();
        stream.take(event);
      },
      isFinished: () => stream.finished,
      onStderr: (line) => wait.takeLog(line),
    });
    stream.assertCompleted(await Promise.race([running, wait.tooLong]).finally(() => wait.end()));
  },

  readiness(setup) {
    try {
      operatorConfig(setup);
      return { ready: true };
    } catch {
      return { ready: false, cause: 'OPENCODE_CONFIG_CONTENT must be JSON, with no comments.' };
    }
  },

  async diagnose(launcher) {
    const { stdout } = await launcher.exec({ command: launcher.params.binary, args: ['models'] });
    return /^(?!opencode\/)\S+\/\S/m.test(stdout) || launcher.variables.OPENCODE_API_KEY
      ? { ready: true }
      : {
          ready: false,
          cause: "OpenCode has no provider of yours. Run `opencode auth login`, or set a provider's key.",
        };
  },
});

function operatorConfig({ variables }: Setup<Params>): Config {
  return JSON.parse(variables.OPENCODE_CONFIG_CONTENT?.trim() || '{}') as Config;
}

function configFor(turn: Turn<Params>): object {
  const { directory, mcp } = turn;
  const given = operatorConfig(turn);
  // With the project's configuration off, it no longer finds these by itself.
  const rules = ['AGENTS.md', 'CLAUDE.md']
    .map((name) => join(directory, name))
    .find((file) => existsSync(file));
  return {
    share: 'disabled',
    // Its snapshots copy the whole tree for an undo that nobody is there to ask for.
    snapshot: false,
    ...given,
    provider: throughGateways(turn, given.provider),
    instructions: [...(given.instructions ?? []), ...(rules ? [rules] : [])],
    mcp: { ...given.mcp, ...(mcp && { [mcp.name]: { type: 'local', command: [mcp.command, ...mcp.args] } }) },
  };
}

export default definePlugin({ apiVersion: API_VERSION, adapters: [openCode] });
