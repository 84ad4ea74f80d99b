import { Injectable, Module } from '@nestjs/common';
import type { Adapter } from '../../adapter/api/adapter.js';
import { AdapterDiagnosis } from '../../adapter/diagnosis.js';
import { declarationsOf, variablesOf } from '../../adapter/loading/parameters.js';
import { PluginRegistry, SKILLS_ONLY } from '../../adapter/plugin-registry.js';
import { PluginsModule } from '../../adapter/plugins.module.js';
import { Profile, type ExecutorConfig } from '../../config/profile.js';
import { type Environment, Settings } from '../../config/settings.js';
import { unreadVariables } from '../../config/unread-variables.js';
import { type Imports, withContext } from '../../host/context.js';
import { findProgram } from '../../process/find-program.js';
import { ProcessModule } from '../../process/process.module.js';
import { SkillHosting } from '../../skills/skill-host.js';
import { checkBudgets } from './check-budgets.js';
import { checkSkills } from './check-skills.js';
import { explained, failure, failuresOf, type Finding, ok, warning } from './findings.js';

/** The chosen adapter, and each other agent CLI that is installed. */
@Injectable()
class AgentChecks {
  constructor(
    private readonly plugins: PluginRegistry,
    private readonly diagnosis: AdapterDiagnosis,
    private readonly settings: Settings,
    private readonly profile: Profile,
  ) {}

  async all(): Promise<Finding[]> {
    const others = this.plugins
      .adapters()
      .filter(
        (adapter) =>
          adapter.name !== this.profile.executor.kind && isInstalled(adapter, this.settings.environment),
      );
    return (await Promise.all([this.chosen(), ...others.map((adapter) => this.other(adapter))])).flat();
  }

  private async chosen(): Promise<Finding[]> {
    const { kind, params } = this.profile.executor;
    if (kind === SKILLS_ONLY) return [ok('agent', 'This runner executes skills, and needs no agent.')];
    if (!kind && this.settings.connection.server === null) {
      const fix = 'Install claude, codex or opencode, or choose another adapter with --adapter.';
      return [failure('agent', 'No agent CLI is installed.', fix)];
    }
    try {
      const adapter = this.plugins.adapter(kind);
      const agent = await this.diagnose(adapter, params);
      if (agent.status === 'failure') return [agent];
      return [agent, ...(await checkBudgets(this.diagnosis.executor(adapter, params), this.settings))];
    } catch (error) {
      return failuresOf('agent', error, 'Choose an adapter.');
    }
  }

  private async other(adapter: Adapter): Promise<Finding> {
    const finding = await this.diagnose(adapter, null);
    const status = finding.status === 'ok' ? 'ok' : 'warning';
    return { ...finding, status, message: `${finding.message} This runner does not use it.` };
  }

  private async diagnose(adapter: Adapter, params: ExecutorConfig['params']): Promise<Finding> {
    const check = `agent ${adapter.name}`;
    const { ready, cause = 'It is not ready.' } = await this.diagnosis.of(adapter, params);
    if (!ready) return explained(check, cause, `Correct the settings of the adapter ${adapter.name}.`);
    return ok(check, adapter.diagnose ? 'Installed, with credentials.' : 'Ready.');
  }
}

@Module({ imports: [PluginsModule, ProcessModule], providers: [AdapterDiagnosis, AgentChecks, SkillHosting] })
class AgentChecksModule {}

/** The plugins, the agents and the skills. */
export function checkAgents(shared: Imports): Promise<Finding[]> {
  return withContext([...shared, AgentChecksModule], async (context) => {
    const plugins = context.get(PluginRegistry);
    const findings = await Promise.all([
      context.get(AgentChecks).all(),
      checkSkills(plugins, context.get(SkillHosting).host(), context.get(Profile)),
    ]);
    return [...findings.flat(), ...unreadFindings(plugins.adapters(), context.get(Settings))];
  }).catch((error: unknown) =>
    failuresOf('plugins', error, 'Install the plugin, or take it out of CONTROL_PLANE_AGENT_PLUGINS.'),
  );
}

function isInstalled(adapter: Adapter, environment: Environment): boolean {
  const binary = declarationsOf(adapter).find(({ name }) => name === 'binary');
  const program = binary && (environment[binary.variable]?.trim() || binary.fallback);
  return !!program && findProgram(program, environment.PATH, process.cwd()) !== null;
}

function unreadFindings(adapters: readonly Adapter[], { environment, agent }: Settings): Finding[] {
  return unreadVariables(environment, [...agent.passEnv, ...adapters.flatMap(variablesOf)]).map(
    ({ name, nearest }) =>
      warning(
        'settings',
        `${name} is set, but nothing reads it.`,
        `The nearest name is ${nearest}. Correct it, or unset it.`,
      ),
  );
}
