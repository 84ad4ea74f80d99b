import { SKILLS_ONLY } from '../../adapter/plugin-registry.js';
import type { CoreServices } from '../../config/core-services.js';
import type { Profile } from '../../config/profile.js';
import { messageOf, SettingsError } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { createClient } from '../../control-plane/create-client.js';
import { reactionTo } from '../../control-plane/errors.js';
import type { Agent } from '../../protocol/identity.js';
import { RUNNER_PERMISSIONS, SKILL_HOST_PERMISSIONS } from '../../protocol/permissions.js';
import { findLocalServer } from '../../host/local-server.js';
import { failure, failuresOf, type Finding, ok, warning } from './findings.js';

export interface ControlPlaneReport {
  readonly findings: Finding[];
  /** Null when the runner's key is no agent's; undefined when that could not be found out. */
  readonly agent?: Agent | null;
  /** What the runner's key holds, if the server said. */
  readonly permissions?: readonly string[];
}

const CHECK = 'control plane';
const ANSWER_MS = 15_000;

/** Asks with the credentials that `cpa run` would use, and changes nothing. */
export async function checkControlPlane({ settings, secrets }: CoreServices): Promise<ControlPlaneReport> {
  if (settings.connection.server === null) {
    const local = findLocalServer(settings);
    const message = local
      ? `The built-in one is running at ${local.url}.`
      : '"cpa up" and "cpa exec" bring their own. For "cpa run", set CONTROL_PLANE_SERVER.';
    return { findings: [ok(CHECK, message)], agent: null };
  }
  try {
    return await ask(createClient({ settings, secrets, retrySeconds: 0 }));
  } catch (error) {
    if (error instanceof SettingsError)
      return { findings: failuresOf(CHECK, error, 'Correct that setting.') };
    const fix =
      reactionTo(error) === 'misconfigured'
        ? `Check ${settings.iam.url ? 'the platform access token and the IAM settings' : 'CONTROL_PLANE_API_KEY'}.`
        : 'Check that the server is running, and CONTROL_PLANE_SERVER and any proxy settings.';
    return { findings: [failure(CHECK, messageOf(error), fix)] };
  }
}

async function ask(client: ControlPlaneClient): Promise<ControlPlaneReport> {
  const options = { signal: AbortSignal.timeout(ANSWER_MS) };
  const context = await client.identity.context({}, options);
  const agent = await client.identity.agent(options);
  const who = agent ? `agent ${agent.key}, revision ${agent.currentRevision}` : context.principal.displayName;
  return {
    agent,
    permissions: context.permissions,
    findings: [
      ok(CHECK, `${client.server} knows this runner as ${who}.`),
      ...(agent ? stateFindings(agent) : []),
    ],
  };
}

export function permissionFindings(permissions: readonly string[], profile?: Profile): Finding[] {
  const mighty = permissions.find((name) => ['admin', 'approvals.decide'].includes(name));
  if (mighty) {
    const fix = "Give it a runner's key, or an agent's.";
    return [warning(CHECK, `The runner's key holds ${mighty}, so it could approve its own work.`, fix)];
  }
  const needed = profile?.executor.kind === SKILLS_ONLY ? SKILL_HOST_PERMISSIONS : RUNNER_PERMISSIONS;
  const missing = needed.filter((name) => !permissions.includes(name));
  if (missing.length === 0) return [];
  const fix = "Add them to identity.permissions in the agent's description, or to the key.";
  if (missing.join() === 'artifacts.read')
    return [
      warning(CHECK, "The runner lacks artifacts.read, so the agent's tools cannot read artifacts.", fix),
    ];
  return [failure(CHECK, `The runner lacks these permissions: ${missing.join(', ')}.`, fix)];
}

function stateFindings({ key, status, state }: Agent): Finding[] {
  if (status === 'retired') return [failure(CHECK, `Agent ${key} is retired.`, 'Describe a new agent.')];
  if (state === 'running') return [];
  return [failure(CHECK, `Agent ${key} is stopped.`, 'Set state: running in its description, and apply it.')];
}
