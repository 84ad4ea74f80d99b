import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import { collect } from '../../control-plane/paging.js';
import type { IssuedKey } from '../../protocol/ext.js';
import type { Agent } from '../../protocol/identity.js';
import { builtInOnly, isBuiltIn, listOf } from '../built-in-only.js';
import type { Operator } from '../commands/with-client.js';
import { print, printJson, table } from '../output.js';

interface Options {
  readonly json?: boolean;
  readonly revokeOthers?: boolean;
}

export async function allAgents(client: ControlPlaneClient): Promise<Agent[]> {
  const builtIn = await listOf<Agent>(client, '/agents').catch(ifNotFound);
  return builtIn ?? collect((cursor) => client.agents.list({ cursor, limit: 200 }));
}

function executorOf({ revision }: Agent): string | undefined {
  return (revision.spec.executor as { kind: string } | null | undefined)?.kind;
}

export async function listAgents({ client }: Operator, { json }: Options): Promise<void> {
  const agents = await allAgents(client);
  if (json) return printJson(agents);
  if (agents.length === 0) return print('No agents. Add one with "cpa agent apply -f <file>".');
  const rows = agents.map((agent) => [
    agent.key,
    agent.status === 'retired' ? agent.status : agent.state,
    `${agent.currentRevision}`,
    `${agent.replicas}`,
    executorOf(agent) ?? '',
    agent.displayName,
  ]);
  print(...table([['AGENT', 'STATE', 'REVISION', 'REPLICAS', 'EXECUTOR', 'NAME'], ...rows]));
}

export function issueKey(
  client: ControlPlaneClient,
  agent: string,
  revokeOthers?: boolean,
): Promise<IssuedKey> {
  return client.ext('POST', path`/agents/${agent}/keys`, { revokeOthers });
}

export async function printKey(
  { client }: Operator,
  agent: string,
  { json, revokeOthers }: Options,
): Promise<void> {
  const issued = await issueKey(client, agent, revokeOthers).catch(builtInOnly(client, 'Issuing a key'));
  if (json) printJson(issued);
  else print(issued.apiKey);
}

export async function retireAgent({ client }: Operator, key: string, { json }: Options): Promise<void> {
  const agent = (await isBuiltIn(client))
    ? await client.ext<Agent>('POST', path`/agents/${key}:retire`)
    : await client.agents.retire(key, 'Retired with "cpa agent retire".');
  if (json) printJson(agent);
  else print(`Agent ${agent.key} is retired.`);
}
