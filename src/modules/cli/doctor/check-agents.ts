import type { Adapter } from '../../adapter/api/adapter.js';
import { diagnoseAdapter } from '../../adapter/diagnosis.js';
import { declarationsOf } from '../../adapter/loading/parameters.js';
import { PluginRegistry, SKILLS_ONLY } from '../../adapter/plugin-registry.js';
import type { CoreServices } from '../../config/core-services.js';
import { DECLARATIONS, type Declaration } from '../../config/declarations.js';
import type { Profile } from '../../config/profile.js';
import type { Environment } from '../../config/settings.js';
import { findProgram } from '../../process/find-program.js';
import { checkSkills } from './check-skills.js';
import { explained, failure, failuresOf, type Finding, ok, warning } from './findings.js';

/** The image's entry point reads the first, and `--settings` sets the second. */
const UNDECLARED = ['CONTROL_PLANE_AGENT_KEY', 'CONTROL_PLANE_SETTINGS_FILE'];

/** The plugins, the chosen adapter, each other agent CLI that is installed, and the skills. */
export async function checkAgents(core: CoreServices, profile: Profile): Promise<Finding[]> {
  let plugins: PluginRegistry;
  try {
    plugins = await PluginRegistry.load(core);
  } catch (error) {
    return failuresOf('plugins', error, 'Install the plugin, or take it out of CONTROL_PLANE_AGENT_PLUGINS.');
  }
  try {
    const { environment } = core.settings;
    const others = plugins
      .adapters()
      .filter((adapter) => adapter.name !== profile.executor.kind && isInstalled(adapter, environment));
    const findings = await Promise.all([
      checkChosen(plugins, core, profile),
      ...others.map((adapter) => checkOther(adapter, core, profile)),
      checkSkills(plugins, core, profile),
    ]);
    return [...findings.flat(), ...unreadVariables(plugins.adapters(), environment)];
  } finally {
    await plugins.close();
  }
}

async function checkChosen(
  plugins: PluginRegistry,
  core: CoreServices,
  profile: Profile,
): Promise<Finding[]> {
  const { kind } = profile.executor;
  if (kind === SKILLS_ONLY) return [ok('agent', 'This runner executes skills, and needs no agent.')];
  if (!kind && core.settings.connection.server === null) {
    const fix = 'Install claude, codex or opencode, or choose another adapter with --adapter.';
    return [failure('agent', 'No agent CLI is installed.', fix)];
  }
  try {
    return [await diagnose(plugins.adapter(kind), core, profile)];
  } catch (error) {
    return failuresOf('agent', error, 'Choose an adapter.');
  }
}

async function checkOther(adapter: Adapter, core: CoreServices, profile: Profile): Promise<Finding> {
  const executor = { kind: adapter.name, params: null, instructions: null };
  const finding = await diagnose(adapter, core, { ...profile, executor });
  const status = finding.status === 'ok' ? 'ok' : 'warning';
  return { ...finding, status, message: `${finding.message} This runner does not use it.` };
}

async function diagnose(adapter: Adapter, core: CoreServices, profile: Profile): Promise<Finding> {
  const check = `agent ${adapter.name}`;
  const { ready, cause = 'It is not ready.' } = await diagnoseAdapter(adapter, profile, core);
  if (!ready) return explained(check, cause, `Correct the settings of the adapter ${adapter.name}.`);
  return ok(check, adapter.diagnose ? 'Installed, with credentials.' : 'Ready.');
}

function isInstalled(adapter: Adapter, environment: Environment): boolean {
  const binary = declarationsOf(adapter).find(({ name }) => name === 'binary');
  const program = binary && (environment[binary.variable]?.trim() || binary.fallback);
  return !!program && findProgram(program, environment.PATH, process.cwd()) !== null;
}

/** A misspelt name would otherwise leave its setting at the default without a word. */
function unreadVariables(adapters: readonly Adapter[], environment: Environment): Finding[] {
  const declared = [
    ...Object.values(DECLARATIONS).flatMap((topic) => Object.values<Declaration<unknown>>(topic)),
    ...adapters.flatMap(declarationsOf),
  ].map(({ variable }) => variable);
  const passed = adapters.flatMap(({ credentials = [], variables = [] }) => [...credentials, ...variables]);
  const known = new Set([...declared, ...passed, ...UNDECLARED]);
  return Object.keys(environment)
    .filter((name) => /^CONTROL_PLANE_/i.test(name) && !known.has(name))
    .map((name) =>
      warning(
        'settings',
        `${name} is set, but nothing reads it.`,
        'Look up its name in docs/settings.md, or unset it.',
      ),
    );
}
