import { MODEL_FIELD } from '../../protocol/routing.js';
import { findPrincipal } from '../access/principals.js';
import { unprocessable } from '../http/api-error.js';
import type { StoredAgent, StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

const AGENT_PREFIX = 'agent:';

export async function agentNamed(
  uow: UnitOfWork,
  assignee: string | null | undefined,
): Promise<StoredAgent | undefined> {
  if (!assignee?.startsWith(AGENT_PREFIX)) return undefined;
  const key = assignee.slice(AGENT_PREFIX.length);
  const agent = await uow.agents.find({ key });
  if (agent?.status === 'active') return agent;
  throw unprocessable('unknown_agent', agent ? `The agent ${key} is retired.` : `There is no agent ${key}.`);
}

/** Null and `undefined` pass through: one clears the field, the other leaves it. */
export async function knownPrincipal(
  uow: UnitOfWork,
  id: string | null | undefined,
): Promise<string | null | undefined> {
  if (id == null) return id;
  const principal = await findPrincipal(uow, id.toLowerCase());
  if (principal) return principal.id;
  throw unprocessable('unknown_principal', `There is no principal ${id}. Name an agent as agent:<key>.`);
}

export async function assigneeNamed(
  uow: UnitOfWork,
  name: string | null | undefined,
): Promise<string | null | undefined> {
  return (await agentNamed(uow, name))?.principalId ?? knownPrincipal(uow, name);
}

/** One agent's model means nothing to another, so it does not go with a task that is handed over. */
export async function losesModel(
  uow: UnitOfWork,
  { assigneeId, customFields }: StoredTask,
  assignee: string | null | undefined,
): Promise<boolean> {
  if (!assignee || customFields[MODEL_FIELD] == null) return false;
  return (await assigneeNamed(uow, assignee)) !== assigneeId;
}
