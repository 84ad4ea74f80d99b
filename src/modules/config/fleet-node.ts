import { SettingsError } from '../errors/errors.js';
import type { Profile } from './profile.js';
import type { Settings } from './settings.js';

/** Where a fleet node hands out test services, and as whom this runner asks. */
export interface FleetNode {
  readonly url: string;
  readonly tokenFile: string;
  readonly agentKey: string;
  readonly replica: number;
}

/** Null when no node is to be asked. */
export function fleetNodeOf({ fleet, runner }: Settings, { agent }: Profile): FleetNode | null {
  const { url, tokenFile, replica } = fleet;
  if (runner.services === 'host' || (url === null && tokenFile === null)) return null;
  const agentKey = agent?.key ?? fleet.agentKey;
  if (url !== null && tokenFile !== null && replica !== null && agentKey !== null)
    return { url, tokenFile, agentKey, replica };
  const missing = Object.entries({
    FLEET_SERVICES_URL: url,
    FLEET_SERVICES_TOKEN_FILE: tokenFile,
    FLEET_REPLICA: replica,
    CONTROL_PLANE_AGENT_KEY: agentKey,
  }).flatMap(([name, value]) => (value === null ? name : []));
  throw new SettingsError(
    `The fleet node's test services are only partly set up. Set ${missing.join(' and ')}.`,
  );
}
