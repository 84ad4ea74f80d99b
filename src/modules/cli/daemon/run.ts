import { profileFromSettings } from '../../config/env-profile.js';
import { messageOf, SettingsError } from '../../errors/errors.js';
import type { Settings } from '../../config/settings.js';
import { createClient } from '../../control-plane/create-client.js';
import { ControlPlaneError } from '../../control-plane/errors.js';
import type { Agent } from '../../protocol/identity.js';
import { HealthBoard } from '../../health/health-board.js';
import { HealthModule } from '../../health/health.module.js';
import { isAtWork } from '../../runner/intake/revision-watch.js';
import { controlPlaneReadiness } from '../../runner/status/runner-status.js';
import { createFoundation } from './foundation.js';
import { startListener } from './listener.js';
import { agentProfile } from './profiles.js';
import { type RunnerSetting, serveQueue } from './runner-context.js';
import { StopSignals } from './stop-signals.js';

/** Asks whatever supervises the process to start it again at once. */
const RESTART = 75;

/** `cpa run`: the runner alone. */
export async function run(settings: Settings): Promise<void> {
  const foundation = createFoundation(settings);
  const client = createClient(foundation);
  const signals = new StopSignals({ patient: true });
  const { address, port } = settings.host;
  // Several runners on one machine must start without being told their ports.
  const ports = settings.environment.CONTROL_PLANE_AGENT_PORT?.trim() ? [port] : [port, 0];
  const { app, url } = await startListener(foundation, {
    redactor: client.redactor,
    modules: [HealthModule],
    address,
    ports,
  });
  foundation.log.info('Listening', { url });
  try {
    process.exitCode = await work({ foundation, client, signals, board: app.get(HealthBoard) });
  } finally {
    await app.close();
  }
}

/** Answers the exit status. */
async function work(setting: RunnerSetting): Promise<number> {
  const { foundation, signals } = setting;
  let agent: Agent | null;
  try {
    agent = await ownAgent(setting);
  } catch (error) {
    if (signals.signal.aborted) return 0;
    if (!(error instanceof ControlPlaneError)) throw error;
    foundation.log.error('The Control Plane did not say which agent this is', { reason: messageOf(error) });
    return RESTART;
  }
  if (agent && !isAtWork(agent)) {
    foundation.log.info('The agent is stopped or retired', { agent: agent.key });
    return 0;
  }
  const profile = agent ? await agentProfile(foundation, agent) : profileFromSettings(foundation.settings);
  return (await serveQueue(setting, profile)) === 'revised' ? RESTART : 0;
}

async function ownAgent({
  foundation: { settings },
  client,
  signals,
  board,
}: RunnerSetting): Promise<Agent | null> {
  const { mode } = settings.runner;
  if (mode === 'env') return null;
  board?.show('runner', { readiness: () => ({ controlPlane: controlPlaneReadiness(client) }) });
  const agent = await client.identity.agent({ signal: signals.signal });
  if (agent || mode === 'auto') return agent;
  throw new SettingsError(
    "CONTROL_PLANE_AGENT_CONFIG is revision, but the credential is not a registered agent's. Use the agent's own, or set it to auto.",
  );
}
