import { setTimeout as sleep } from 'node:timers/promises';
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
import type { IntakeEnd } from '../../runner/intake/intake.js';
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
  core: CoreServices,
  host: INestApplicationContext,
  client: ControlPlaneClient,
): Promise<number> {
  const { signal } = host.get(StopSignals);
  const { mode, whenStopped, poll } = core.settings.runner;
  const board = host.get(HealthBoard);
  const asked = (): Record<string, Readiness> => ({ controlPlane: controlPlaneReadiness(client) });
  board.showStarting(undefined, mode === 'env' ? undefined : asked);
  for (let isLogged = false; !signal.aborted; isLogged = true) {
    const end = await serveAgent(core, host, client);
    if (end === 'drained') break;
    if (end !== 'agent_stopped') return RESTART;
    if (!isLogged) core.log.info('The agent is stopped or retired');
    if (whenStopped === 'exit') break;
    board.showStopped(undefined);
    await sleep(poll * 1000, undefined, { signal }).catch(() => undefined);
  }
  return 0;
}

async function serveAgent(
  { settings, log }: CoreServices,
  host: INestApplicationContext,
  client: ControlPlaneClient,
): Promise<IntakeEnd | 'unanswered'> {
  const { signal } = host.get(StopSignals);
  let agent: Agent | null;
  try {
    agent = await ownAgent(settings, client, signal);
  } catch (error) {
    if (signal.aborted) return 'drained';
    if (!(error instanceof ControlPlaneError)) throw error;
    log.error('The Control Plane did not say which agent this is', { reason: messageOf(error) });
    return 'unanswered';
  }
  if (agent && !isAtWork(agent)) return 'agent_stopped';
  const profile = agent ? await agentProfile(agent, settings, log) : profileFromSettings(settings);
  return host.get(Supervisor).serve({ client, profile });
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
