import { type DescriptionFile, readDescriptionFile } from '../../config/agent/description-file.js';
import { MERGE_SKILL } from '../../config/merge-skill.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import type { AppliedAgent } from '../../protocol/ext.js';
import type { Operator } from '../commands/with-client.js';
import { note, print, printJson } from '../output.js';
import { issueKey } from './manage-agents.js';

export async function applyAgent(
  { client, settings }: Operator,
  { file, json }: { file: string; json?: boolean },
): Promise<void> {
  const read = await readDescriptionFile(file, settings.environment);
  read.warnings.forEach((warning) => note(warning));
  const builtIn = await client.ext<AppliedAgent>('POST', '/agents:apply', read.document).catch(ifNotFound);
  const { agent, outcome } = builtIn ?? (await publish(client, read));
  // On Taimen the fleet gives an agent its credential.
  const apiKey = builtIn && outcome === 'created' ? (await issueKey(client, agent.key)).apiKey : null;
  if (json) return printJson({ agent, outcome, apiKey });
  print(`Agent ${agent.key}: ${outcome}, revision ${agent.currentRevision}, ${agent.state}.`);
  if (apiKey) print('Its runners take this key as CONTROL_PLANE_API_KEY. It is shown only once:', apiKey);
}

async function publish(client: ControlPlaneClient, file: DescriptionFile): Promise<AppliedAgent> {
  const { key } = file.document;
  const before = await client.agents.get(key).catch(ifNotFound);
  const agent = await client.agents.publish(key, specForTaimen(file));
  if (!before) return { agent, outcome: 'created' };
  if (agent.currentRevision !== before.currentRevision) return { agent, outcome: 'revised' };
  const isSame = agent.state === before.state && agent.replicas === before.replicas;
  return { agent, outcome: isSame ? 'unchanged' : 'updated' };
}

/** Taimen has no default identity, and knows the merge only by its entry point. */
function specForTaimen({ document: { spec }, description }: DescriptionFile): object {
  const { identity, skills } = description.spec;
  const local = skills?.local.map((entry) =>
    entry === MERGE_SKILL.reference ? MERGE_SKILL.taimenEntrypoint : entry,
  );
  return {
    ...spec,
    identity: { ...(spec.identity as object), kind: identity.kind, permissions: identity.permissions },
    ...(local?.length && { skills: { ...(spec.skills as object), local } }),
  };
}
