import type { INestApplicationContext } from '@nestjs/common';
import type { CoreServices } from '../../config/core-services.js';
import { profileFromSettings } from '../../config/env-profile.js';
import type { Readiness } from '../../config/readiness.js';
import type { SettingsSources } from '../../config/settings-sources.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { messageOf, SettingsError } from '../../errors/errors.js';
import type { Settings } from '../../config/settings.js';
import { createClient } from '../../control-plane/create-client.js';
import { ControlPlaneError } from '../../control-plane/errors.js';
import { startCore } from '../../host/core.js';
import { Supervisor } from '../../host/supervisor.js';
import { SupervisorModule } from '../../host/supervisor.module.js';
import type { Agent } from '../../protocol/identity.js';
import { HealthBoard } from '../../health/health-board.js';
import { HealthModule } from '../../health/health.module.js';
import { isAtWork } from '../../runner/intake/revision-watch.js';
import { controlPlaneReadiness } from '../../runner/status/runner-status.js';
import { startHost } from '../../host/host.js';
import { agentProfile } from '../../host/profiles.js';
import { StopSignals } from '../../host/stop-signals.js';

/** Asks whatever supervises the process to start it again at once. */
const RESTART = 75;

/** `cpa run`: the runner alone. */
export async function run(sources: SettingsSources): Promise<void> {
  const core = await startCore(sources);
  const { settings } = core;
  const client = createClient(core);
  const signals = new StopSignals({ patient: true }).listen();
  const { address, port } = settings.host;
  // Several runners on one machine must start without being told their ports.
  const ports = settings.environment.CONTROL_PLANE_AGENT_PORT?.trim() ? [port] : [port, 0];
  const { app, url } = await startHost(core, {
    modules: [HealthModule, SupervisorModule.forRoot(signals)],
    address,
    ports,
  });
  core.log.info('Listening', { url });
  try {
    process.exitCode = await work(core, app, client);
  } finally {
    await app.close();
  }
}

/** Answers the exit status. */
async function work(
  { settings, log }: CoreServices,
  host: INestApplicationContext,
  client: ControlPlaneClient,
): Promise<number> {
  const { signal } = host.get(StopSignals);
  const readiness = (): Record<string, Readiness> => ({ controlPlane: controlPlaneReadiness(client) });
  if (settings.runner.mode !== 'env') host.get(HealthBoard).showRunner(undefined, { readiness });
  let agent: Agent | null;
  try {
    agent = await ownAgent(settings, client, signal);
  } catch (error) {
    if (signal.aborted) return 0;
    if (!(error instanceof ControlPlaneError)) throw error;
    log.error('The Control Plane did not say which agent this is', { reason: messageOf(error) });
    return RESTART;
  }
  if (agent && !isAtWork(agent)) {
    log.info('The agent is stopped or retired', { agent: agent.key });
    return 0;
  }
  const profile = agent ? await agentProfile(agent, settings, log) : profileFromSettings(settings);
  return (await host.get(Supervisor).serve({ client, profile })) === 'revised' ? RESTART : 0;
}

async function ownAgent(
  settings: Settings,
  client: ControlPlaneClient,
  signal: AbortSignal,
): Promise<Agent | null> {
  const { mode } = settings.runner;
  if (mode === 'env') return null;
  const agent = await client.identity.agent({ signal });
  if (agent || mode === 'auto') return agent;
  throw new SettingsError(
    "CONTROL_PLANE_AGENT_CONFIG is revision, but the credential is not a registered agent's. Use the agent's own, or set it to auto.",
  );
}
