import type { Check, CheckKind, Verification } from '../../protocol/approvals.js';
import type { JsonObject } from '../../protocol/common.js';
import { isPath } from '../../protocol/json-path.js';
import type { TaskType } from '../../protocol/task-types.js';
import { Choice, List, Name, Nested, Optional, PlainObject, Text, Uuid } from '../../validation/fields.js';
import { may } from '../access/permissions.js';
import { isReviewer } from '../access/principals.js';
import { ApiError, forbidden, unprocessable } from '../http/api-error.js';
import { readRequest } from '../http/validation.pipe.js';
import { skillKey } from '../skills/skill-access.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export class CheckDto implements Check {
  @Name(63) key!: string;
  @Choice('deterministic', 'human', 'llm_judge', 'external_state') kind!: CheckKind;
  @Text(2000) description!: string;
  @Optional() @PlainObject() spec?: JsonObject;
  @Optional() @List(Text(500), 8) when?: string[];
}

export class ArtifactDemand {
  @Name(200) type!: string;
  @Optional() @List(Text(200), 20) mediaTypes?: string[];
  @Optional() @Choice('optional', 'required') content?: string;
}

export class DeterministicSpec {
  @Optional() @Text(300) skill?: string;
  @Optional() @PlainObject() inputs?: JsonObject;
  @Optional() @PlainObject() expect?: JsonObject;
  @Optional() @Nested(ArtifactDemand) artifact?: ArtifactDemand;
}

class ReviewSpec {
  @Optional() @Uuid() approver?: string;
  @Optional() @Text(200) approverRole?: string;
  @Optional() @Text(10_000) rubric?: string;
}

async function problemWith(uow: UnitOfWork, { kind, spec, when }: Check): Promise<string | undefined> {
  if (when && (when.length === 0 || !when.every((path) => isPath(path) && path.startsWith('$.task')))) {
    return 'when must hold 1 to 8 paths that start with $.task';
  }
  if (kind === 'external_state') return 'the built-in server cannot observe external state';
  if (kind !== 'deterministic') {
    const { approver } = readRequest(ReviewSpec, spec ?? {}, 'spec');
    return approver && !(await isReviewer(uow, approver))
      ? 'the approver must be a person who may review'
      : undefined;
  }
  const { skill: reference, artifact } = readRequest(DeterministicSpec, spec ?? {}, 'spec');
  if (!reference === !artifact) return 'spec must name either a skill or an artifact';
  if (!reference) return undefined;
  const skill = await uow.skills.find(skillKey(reference));
  if (!skill) return `there is no skill ${reference}`;
  // Such a check runs on the reviewer's authority, with inputs that the reviewer has not seen.
  if (skill.sideEffects === 'external_write' && !may(uow.caller, 'admin')) {
    throw forbidden('skill_side_effect_not_authorized', `Only an admin can make ${reference} a check.`);
  }
  return undefined;
}

export async function checkAcceptance(uow: UnitOfWork, checks: Check[]): Promise<Check[]> {
  for (const check of checks) {
    const twice = checks.some((other) => other !== check && other.key === check.key);
    const problem = twice
      ? 'its key is used twice'
      : await problemWith(uow, check).catch((error: unknown) => {
          if (error instanceof ApiError && error.code === 'invalid_request') return error.message;
          throw error;
        });
    if (problem) throw unprocessable('invalid_acceptance_spec', `Check ${check.key}: ${problem}.`);
  }
  return checks;
}

/** Required outputs first, then the type's checks, then the task's own. */
export function checksOf(type: TaskType, task: StoredTask): Verification['checks'] {
  const outputs = (type.artifactSchema.outputs ?? []).filter(({ required }) => required);
  return [
    ...outputs.map(({ key, type: artifactType, mediaTypes, content }) => ({
      key: `output.${key}`,
      kind: 'deterministic' as const,
      description: `The task has an artifact of type ${artifactType}.`,
      spec: { artifact: { type: artifactType, mediaTypes, content } },
      source: 'output' as const,
    })),
    ...type.acceptance.map((check) => ({ ...check, source: 'type' as const })),
    ...task.acceptance.map((check) => ({ ...check, source: 'task' as const })),
  ];
}
