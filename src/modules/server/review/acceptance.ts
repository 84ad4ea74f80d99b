import type { Check, CheckKind, Verification } from '../../protocol/approvals.js';
import type { JsonObject } from '../../protocol/common.js';
import type { TaskType } from '../../protocol/task-types.js';
import { OPERATOR } from '../access/principals.js';
import { ApiError, forbidden, unprocessable } from '../http/api-error.js';
import { Choice, Free, Name, Of, Optional, Text, Texts, Uuid } from '../http/fields.js';
import { BodyShape, readBody } from '../http/shapes.js';
import { skillKey } from '../skills/skill-access.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { isPath } from './task-paths.js';

export class CheckShape extends BodyShape implements Check {
  @Name(63) key!: string;
  @Choice('deterministic', 'human', 'llm_judge', 'external_state') kind!: CheckKind;
  @Text(2000) description!: string;
  @Optional() @Free() spec?: JsonObject;
  @Optional() @Texts(8, 500) when?: string[];
}

export class ArtifactDemand extends BodyShape {
  @Name(200) type!: string;
  @Optional() @Texts(20, 200) mediaTypes?: string[];
  @Optional() @Choice('optional', 'required') content?: string;
}

export class DeterministicSpec extends BodyShape {
  @Optional() @Text(300) skill?: string;
  @Optional() @Free() inputs?: JsonObject;
  @Optional() @Free() expect?: JsonObject;
  @Optional() @Free() @Of(ArtifactDemand) artifact?: ArtifactDemand;
}

class ReviewSpec extends BodyShape {
  @Optional() @Uuid() approver?: string;
  @Optional() @Text(200) approverRole?: string;
  @Optional() @Text(10_000) rubric?: string;
}

async function problemWith(work: UnitOfWork, { kind, spec, when }: Check): Promise<string | undefined> {
  if (when && (when.length === 0 || !when.every((path) => isPath(path) && path.startsWith('$.task')))) {
    return 'when must hold 1 to 8 paths that start with $.task';
  }
  if (kind === 'external_state') return 'the built-in server cannot observe external state';
  if (kind !== 'deterministic') {
    const { approver } = readBody(ReviewSpec, spec);
    return approver && approver !== OPERATOR.id ? 'the approver must be a person' : undefined;
  }
  const { skill: reference, artifact } = readBody(DeterministicSpec, spec);
  if (!reference === !artifact) return 'spec must name either a skill or an artifact';
  if (!reference) return undefined;
  const skill = await work.skills.find(skillKey(reference));
  if (!skill) return `there is no skill ${reference}`;
  // Such a check runs on the reviewer's authority, with inputs that the reviewer has not seen.
  if (skill.sideEffects === 'external_write' && work.caller.kind !== 'human') {
    throw forbidden('skill_side_effect_not_authorized', `Only a person can make ${reference} a check.`);
  }
  return undefined;
}

export async function checkAcceptance(work: UnitOfWork, checks: Check[]): Promise<Check[]> {
  for (const check of checks) {
    const twice = checks.some((other) => other !== check && other.key === check.key);
    const problem = twice
      ? 'its key is used twice'
      : await problemWith(work, check).catch((error: unknown) => {
          if (error instanceof ApiError && error.code === 'invalid_request')
            return error.message.replaceAll('body.', 'spec.');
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
