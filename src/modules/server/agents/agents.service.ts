import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { AgentSpec } from '../../config/agent/description.js';
import type { JsonObject } from '../../protocol/common.js';
import type { AppliedAgent, IssuedKey, IssueKeyBody } from '../../protocol/ext.js';
import type { Agent, AgentRevision } from '../../protocol/identity.js';
import { UUID } from '../../protocol/ids.js';
import { isData } from '../../validation/problems.js';
import { newKey, registerKey, revokeKeys } from '../access/keys.js';
import { HUMAN_ONLY } from '../access/permissions.js';
import { conflict, invalidRequest } from '../http/api-error.js';
import { digestOf, withoutUndefined } from '../http/json.js';
import type { StoredAgent } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

async function checked(document: JsonObject): Promise<{ key: string; spec: AgentSpec }> {
  const { checkAgentDescription } = await import('../../config/agent/check-description.js');
  const { description, problems } = checkAgentDescription(document);
  if (problems.length === 0) {
    const { identity, work: queue } = description.spec;
    for (const permission of identity.permissions.filter((name) => HUMAN_ONLY.includes(name))) {
      problems.push({ path: 'spec.identity.permissions', message: `only a person can hold ${permission}` });
    }
    if (queue.project)
      problems.push({ path: 'spec.work.project', message: 'the built-in server has no projects' });
  }
  if (problems.length > 0)
    throw invalidRequest(problems.map(({ path, message }) => ({ loc: path, message })));
  return description;
}

/** Starting, stopping and scaling an agent make no revision, so `state` and `replicas` are not part of one. */
function revisable(spec: JsonObject): JsonObject {
  const placement = isData(spec.placement)
    ? withoutUndefined({ ...spec.placement, replicas: undefined })
    : spec.placement;
  const isEmpty = isData(placement) && Object.keys(placement).length === 0;
  return withoutUndefined({ ...spec, state: undefined, placement: isEmpty ? undefined : placement });
}

async function revisionFor(
  uow: UnitOfWork,
  key: string,
  spec: JsonObject,
  agent: StoredAgent | undefined,
): Promise<AgentRevision> {
  const specHash = digestOf(spec);
  if (agent?.revision.specHash === specHash) return agent.revision;
  return uow.agentRevisions.insert({
    id: randomUUID(),
    agentId: agent?.id ?? randomUUID(),
    agentKey: key,
    revision: (agent?.currentRevision ?? 0) + 1,
    spec,
    specHash,
    createdBy: uow.caller.id,
    createdAt: uow.now,
  });
}

async function savePrincipal(uow: UnitOfWork, agent: StoredAgent, { identity }: AgentSpec): Promise<void> {
  const principal = {
    id: agent.principalId,
    kind: identity.kind,
    displayName: agent.displayName,
    status: 'active' as const,
    permissions: [...identity.permissions],
    agentId: agent.id,
  };
  const known = await uow.principals.find(principal.id);
  await (known ? uow.principals.update(known, principal) : uow.principals.insert(principal));
}

/** Registers agents and issues their keys. */
@Injectable()
export class AgentsService {
  /** Makes the agent what the description says. That also brings a retired one back. */
  async apply(uow: UnitOfWork, document: JsonObject): Promise<AppliedAgent> {
    const { key, spec } = await checked(document);
    await uow.acquireLock('catalog');
    const known = await uow.agents.find({ key });
    const revision = await revisionFor(uow, key, revisable(document.spec as JsonObject), known);
    const { state, placement, work: queue } = spec;
    const replicas = placement === 'none' ? 0 : placement.replicas;
    const sameRevision = known?.revision === revision;
    if (sameRevision && known.status === 'active' && known.state === state && known.replicas === replicas) {
      return { agent: known, outcome: 'unchanged' };
    }
    const agent: StoredAgent = {
      ...uow.identity(),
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
      createdAt: known?.createdAt ?? uow.now,
      updatedAt: uow.now,
      package: null,
      packageSettings: null,
    };
    await (known ? uow.agents.update(known, agent) : uow.agents.insert(agent));
    await savePrincipal(uow, agent, spec);
    const change = sameRevision ? 'updated' : 'revised';
    const outcome = known ? change : 'created';
    uow.emit('agent.updated', agent, { key, outcome, revision: revision.revision });
    return { agent, outcome };
  }

  async retire(uow: UnitOfWork, key: string): Promise<Agent> {
    await uow.acquireLock('catalog');
    const agent = await uow.agents.get({ key });
    if (agent.status === 'retired') return agent;
    await uow.principals.update(await uow.principals.get(agent.principalId), { status: 'retired' });
    uow.emit('agent.updated', agent, { key, outcome: 'retired' });
    return uow.agents.update(agent, {
      status: 'retired',
      retiredAt: uow.now,
      retiredBy: uow.caller.id,
      version: agent.version + 1,
      updatedAt: uow.now,
    });
  }

  async issueKey(uow: UnitOfWork, key: string, { revokeOthers }: IssueKeyBody): Promise<IssuedKey> {
    await uow.acquireLock('catalog');
    const agent = await uow.agents.get({ key });
    const { principalId } = agent;
    if (agent.status === 'retired' && !revokeOthers)
      throw conflict('agent_retired', `The agent ${key} is retired. Apply its description again first.`);
    if (revokeOthers) await revokeKeys(uow, principalId);
    const apiKey = newKey();
    await registerKey(uow, apiKey, principalId, null);
    uow.emit('agent.key_issued', agent, { key, revokedOthers: revokeOthers ?? false });
    return { apiKey, principalId };
  }
}
