import { readDescriptionFile } from '../../config/agent/description-file.js';
import { ifNotFound } from '../../control-plane/errors.js';
import type { AppliedAgent } from '../../protocol/ext.js';
import type { Operator } from '../commands/with-client.js';
import { note, print, printJson } from '../output.js';
import { issueKey, needsBuiltInServer } from './manage-agents.js';

export async function applyAgent(
  { client, settings }: Operator,
  { file, json }: { file: string; json?: boolean },
): Promise<void> {
  const { document, warnings } = await readDescriptionFile(file, settings.environment);
  warnings.forEach((warning) => note(warning));
  const { agent, outcome } =
    (await client.ext<AppliedAgent>('POST', '/agents:apply', document).catch(ifNotFound)) ??
    needsBuiltInServer(client, 'Applying a description');
  const apiKey = outcome === 'created' ? (await issueKey(client, agent.key)).apiKey : null;
  if (json) return printJson({ agent, outcome, apiKey });
  print(`Agent ${agent.key}: ${outcome}, revision ${agent.currentRevision}, ${agent.state}.`);
  if (apiKey) print('Its runners take this key as CONTROL_PLANE_API_KEY. It is shown only once:', apiKey);
}
