import type { RegisterSkillBody } from '../../protocol/ext.js';
import { conflict } from '../http/api-error.js';
import type { StoredSkill } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** Stores a skill with the defaults of its contract filled in. The caller holds the `catalog` lock. */
export async function addSkill(
  uow: UnitOfWork,
  { name, version, sideEffects, riskLevel, contract }: RegisterSkillBody,
): Promise<StoredSkill> {
  if (await uow.skills.find({ name, version })) {
    throw conflict('skill_exists', `There is a skill ${name}@${version} already. Register a new version.`);
  }
  const { protocol, endpoint = null, entrypoint = null, auth = null } = contract.implementation;
  return uow.skills.insert({
    ...uow.identity(),
    name,
    version,
    protocol,
    sideEffects: sideEffects ?? 'none',
    riskLevel: riskLevel ?? 'low',
    status: 'active',
    contract: {
      inputs: contract.inputs,
      outputs: contract.outputs,
      timeoutSeconds: contract.timeoutSeconds ?? 60,
      retryPolicy: {
        maxAttempts: contract.retryPolicy?.maxAttempts ?? 1,
        backoffSeconds: contract.retryPolicy?.backoffSeconds ?? 0,
      },
      idempotency: contract.idempotency ?? 'none',
      requiredPermissions: contract.requiredPermissions ?? [],
      preconditions: contract.preconditions ?? [],
      postconditions: contract.postconditions ?? [],
      costModel: contract.costModel ?? null,
      implementation: { protocol, endpoint, entrypoint, auth },
    },
  });
}
