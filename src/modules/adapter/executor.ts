import type { CoreServices } from '../config/core-services.js';
import { absolutePath } from '../config/setting-kinds.js';
import type { Environment } from '../config/settings.js';
import { ProviderRoutes } from '../gateway/provider-routes.js';
import { allowedEnvironment, pickVariables } from '../process/environment.js';
import { findProgram } from '../process/find-program.js';
import type { Adapter, CheckResult } from './api/adapter.js';
import type { Setup } from './api/turn.js';
import { type AdapterParams, binaryVariable, readParameters } from './loading/parameters.js';

/** An adapter with the operator's settings for it. Bad settings are a `SettingsError`. */
export class Executor implements Setup<AdapterParams> {
  readonly params: AdapterParams;
  readonly variables: Environment;
  /** The names of the daemon's variables that the agent gets. */
  readonly passed: readonly string[];
  /** All that the agent's process would get of them, were there no gateway. */
  readonly agentVariables: Environment;
  readonly routes: ProviderRoutes;
  /** Masks a credential from now on. */
  readonly hold: (value: string | undefined) => void;
  /** All the daemon's variables. */
  readonly environment: Environment;
  /** What the operator has opened to every process for writing. */
  readonly openedPaths: readonly string[];
  /** Masks the credentials in a file as it changes, until the returned function is called. */
  readonly holdCredentialsIn: (file: string) => () => void;

  constructor(
    readonly adapter: Adapter,
    described: Readonly<Record<string, unknown>> | null,
    { settings: { environment, agent }, secrets }: Pick<CoreServices, 'settings' | 'secrets'>,
  ) {
    const { credentials = [], variables = [] } = adapter;
    this.params = readParameters(adapter, described, environment);
    this.passed = [...credentials, ...variables];
    this.variables = pickVariables(environment, ['HOME', ...this.passed]);
    this.environment = environment;
    this.openedPaths = agent.sandboxWritable.map(absolutePath);
    this.agentVariables = { ...allowedEnvironment(environment, agent.passEnv), ...this.variables };
    this.routes = new ProviderRoutes(environment);
    this.hold = (value) => secrets.add(value?.trim());
    this.holdCredentialsIn = (file) => secrets.addFile(file);
    for (const value of Object.values(pickVariables(environment, credentials))) this.hold(value);
  }

  /** Whether the agent is installed and the adapter content with its settings. It starts no process. */
  async check(): Promise<CheckResult> {
    const { adapter, params, variables } = this;
    if (params.binary && !findProgram(params.binary, this.environment.PATH)) {
      const variable = binaryVariable(adapter);
      return {
        ready: false,
        cause: `${params.binary} is not installed. Install it, or set ${variable} to its path.`,
      };
    }
    const answer = (await adapter.readiness?.({ params, variables })) ?? { ready: true };
    return typeof answer.ready === 'boolean'
      ? answer
      : { ready: false, cause: `The readiness check of ${adapter.name} must answer { ready, cause }.` };
  }
}
