import { randomUUID } from 'node:crypto';
import type { AgentSpec } from '../../config/agent/description.js';
import type { JsonObject } from '../../protocol/common.js';
import type { AppliedAgent } from '../../protocol/ext.js';
import type { AgentRevision } from '../../protocol/identity.js';
import { HUMAN_ONLY } from '../access/permissions.js';
import { invalidRequest } from '../http/api-error.js';
import { UUID } from '../http/fields.js';
import { digestOf, isObject, withoutUndefined } from '../http/json.js';
import type { StoredAgent } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

async function checked(document: JsonObject): Promise<{ key: string; spec: AgentSpec }> {
  const { checkAgentDescription } = await import('../../config/agent/check-description.js');
  const { description, problems } = checkAgentDescription(document);
  if (problems.length === 0) {
    const { identity, work } = description.spec;
    for (const permission of identity.permissions.filter((name) => HUMAN_ONLY.includes(name))) {
      problems.push({ path: 'spec.identity.permissions', message: `only a person can hold ${permission}` });
    }
    if (work.project)
      problems.push({ path: 'spec.work.project', message: 'the built-in server has no projects' });
  }
  if (problems.length > 0)
    throw invalidRequest(problems.map(({ path, message }) => ({ loc: path, message })));
  return description;
}

/** Starting, stopping and scaling an agent make no revision, so `state` and `replicas` are not part of one. */
function revisable(spec: JsonObject): JsonObject {
  const placement = isObject(spec.placement)
    ? withoutUndefined({ ...spec.placement, replicas: undefined })
    : spec.placement;
  const isEmpty = isObject(placement) && Object.keys(placement).length === 0;
  return withoutUndefined({ ...spec, state: undefined, placement: isEmpty ? undefined : placement });
}

async function revisionFor(
  work: UnitOfWork,
  key: string,
  spec: JsonObject,
  agent: StoredAgent | undefined,
): Promise<AgentRevision> {
  const specHash = digestOf(spec);
  if (agent?.revision.specHash === specHash) return agent.revision;
  return work.agentRevisions.insert({
    id: randomUUID(),
    agentId: agent?.id ?? randomUUID(),
    agentKey: key,
    revision: (agent?.currentRevision ?? 0) + 1,
    spec,
    specHash,
    createdBy: work.caller.id,
    createdAt: work.now,
  });
}

async function savePrincipal(work: UnitOfWork, agent: StoredAgent, { identity }: AgentSpec): Promise<void> {
  const principal = {
    id: agent.principalId,
    kind: identity.kind,
    displayName: agent.displayName,
    status: 'active' as const,
    permissions: [...identity.permissions],
    agentId: agent.id,
  };
  const known = await work.principals.find(principal.id);
  await (known ? work.principals.update(known, principal) : work.principals.insert(principal));
}

/** Makes the agent what the description says. That also brings a retired one back. */
export async function applyAgent(work: UnitOfWork, document: JsonObject): Promise<AppliedAgent> {
  const { key, spec } = await checked(document);
  await work.takeTurn('catalog');
  const known = await work.agents.find({ key });
  const revision = await revisionFor(work, key, revisable(document.spec as JsonObject), known);
  const { state, placement, work: queue } = spec;
  const replicas = placement === 'none' ? 0 : placement.replicas;
  const sameRevision = known?.revision === revision;
  if (sameRevision && known.status === 'active' && known.state === state && known.replicas === replicas) {
    return { agent: known, outcome: 'unchanged' };
  }
  const agent: StoredAgent = {
    ...work.identity(),
    id: revision.agentId,
    key,
    displayName: spec.displayName,
    status: 'active',
    state,
    replicas,
    currentRevision: revision.revision,
    revision,
    principalId: known?.principalId ?? randomUUID(),
    workspaceId: queue.workspace && UUID.test(queue.workspace) ? queue.workspace.toLowerCase() : null,
    retiredAt: null,
    retiredBy: null,
    version: (known?.version ?? 0) + 1,
    createdAt: known?.createdAt ?? work.now,
    updatedAt: work.now,
    package: null,
    packageSettings: null,
  };
  await (known ? work.agents.update(known, agent) : work.agents.insert(agent));
  await savePrincipal(work, agent, spec);
  const change = sameRevision ? 'updated' : 'revised';
  const outcome = known ? change : 'created';
  work.emit('agent.updated', agent, { key, outcome, revision: revision.revision });
  return { agent, outcome };
}
