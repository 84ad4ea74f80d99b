import type { JsonObject } from '../../protocol/common.js';
import type { ClaimInvocationBody, InvokeSkillBody } from '../../protocol/skills.js';
import { demand } from '../access/permissions.js';
import { forbidden } from '../http/api-error.js';
import { INTERNAL, type StoredSkill, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export function skillKey(reference: string): { name: string; version: string } {
  const [name = '', ...version] = reference.split('@');
  return { name, version: version.join('@') };
}

export function skillNamed(uow: UnitOfWork, reference: string): Promise<StoredSkill> {
  return uow.skills.get(skillKey(reference));
}

/** A registered agent may use only the skills that its description lists under `skills.invoke`. */
export async function demandListed(uow: UnitOfWork, { name, version }: StoredSkill): Promise<void> {
  if (!uow.caller.agentId) return;
  const { revision } = await uow.agents.get(uow.caller.agentId);
  const listed = (revision.spec.skills as { invoke?: string[] } | undefined)?.invoke ?? [];
  if (listed.includes(name) || listed.includes(`${name}@${version}`)) return;
  throw forbidden('tool_not_authorized', `The agent's skills.invoke does not list ${name}@${version}.`);
}

async function spendApproval(
  uow: UnitOfWork,
  task: StoredTask | undefined,
  approvalId: string,
): Promise<boolean> {
  const approval = await uow.approvals.lock(approvalId);
  if (approval.status !== 'approved' || approval[INTERNAL].spent || approval.taskId !== (task?.id ?? null))
    return false;
  await uow.approvals.update(approval, { [INTERNAL]: { spent: true } });
  return true;
}

/** Refuses the call, or answers what allows its side effects. `executes`: the task's type names this skill. */
export async function authorise(
  uow: UnitOfWork,
  skill: StoredSkill,
  task: StoredTask | undefined,
  { approvalId }: InvokeSkillBody,
  executes: boolean,
): Promise<JsonObject | null> {
  for (const permission of skill.contract.requiredPermissions) demand(uow.caller, permission);
  if (executes) return { kind: 'execution', taskTypeId: task?.typeId };
  await demandListed(uow, skill);
  if (skill.sideEffects !== 'external_write') return null;
  if (uow.caller.kind === 'human') return { kind: 'person' };
  if (approvalId && (await spendApproval(uow, task, approvalId))) return { kind: 'approval', approvalId };
  throw forbidden(
    'skill_side_effect_not_authorized',
    `${skill.name}@${skill.version} writes to the outside, and needs an approval that has not been used.`,
  );
}

/** An allowed address covers itself and whatever lies under it. */
function isUnder(endpoint: string, allowed: string): boolean {
  if (endpoint === allowed) return true;
  if (!URL.canParse(endpoint) || !URL.canParse(allowed)) return false;
  const [url, base] = [new URL(endpoint), new URL(allowed)];
  return (
    url.origin !== 'null' &&
    url.origin === base.origin &&
    `${url.pathname}/`.startsWith(base.pathname.replace(/\/?$/, '/'))
  );
}

/** Whether an executor that declares `offer` can make calls of this skill. */
export function serves(offer: ClaimInvocationBody, { contract }: StoredSkill): boolean {
  const { protocol, endpoint, entrypoint, auth } = contract.implementation;
  if (!offer.protocols.includes(protocol) || (auth && !offer.audiences?.includes(auth.audience)))
    return false;
  if (protocol === 'local') return offer.localEntrypoints?.includes(entrypoint ?? '') ?? false;
  if (protocol !== 'http' && protocol !== 'mcp') return true;
  const allowed = (protocol === 'http' ? offer.httpOrigins : offer.mcpEndpoints) ?? [];
  return allowed.some((address) => isUnder(endpoint ?? '', address));
}
