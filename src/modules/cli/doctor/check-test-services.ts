import { fleetNodeOf } from '../../config/fleet-node.js';
import type { Profile } from '../../config/profile.js';
import type { Settings } from '../../config/settings.js';
import { readToken } from '../../test-services/node-api.js';
import { failuresOf, type Finding, ok } from './findings.js';

const CHECK = 'test services';

/** The node is not asked, since a request would start the services. */
export async function checkTestServices(settings: Settings, profile: Profile): Promise<Finding[]> {
  try {
    const node = fleetNodeOf(settings, profile);
    if (!node) return [];
    await readToken(node);
    return [ok(CHECK, `Runs will ask ${node.url} for them, as replica ${node.replica} of ${node.agentKey}.`)];
  } catch (error) {
    return failuresOf(CHECK, error, "Mount the fleet node's token there.");
  }
}
