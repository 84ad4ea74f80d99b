import { Injectable } from '@nestjs/common';
import type { ValidateFunction } from 'ajv';
import { SkillFailure } from '../adapter/api/skill-protocol.js';
import { messageOf } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import type { JsonObject } from '../protocol/common.js';
import { shapeFault } from '../protocol/skill-data.js';
import type { ClaimedInvocation } from '../protocol/skills.js';
import { schemaCompiler } from '../validation/json-schema.js';

const MAX_ERRORS = 20;

type Skill = ClaimedInvocation['skill'];

/** Holds a skill's output to the protocol's limits and to its contract. */
@Injectable()
export class OutputCheck {
  /** By skill id: a published version never changes. */
  private readonly validators = new Map<string, Promise<ValidateFunction | null>>();

  constructor(private readonly log: Log) {}

  async checked(skill: Skill, output: unknown): Promise<JsonObject> {
    const fault = shapeFault(output);
    if (fault) throw violation([{ path: '/', message: fault }]);
    const compiling = this.validators.get(skill.id) ?? this.compile(skill);
    this.validators.set(skill.id, compiling);
    const validate = await compiling;
    if (!validate || validate(output)) return output as JsonObject;
    const errors = (validate.errors ?? []).slice(0, MAX_ERRORS);
    throw violation(
      errors.map(({ instancePath, message = 'is invalid' }) => ({ path: instancePath || '/', message })),
    );
  }

  private async compile({ name, contract }: Skill): Promise<ValidateFunction | null> {
    const compile = await schemaCompiler('runner');
    try {
      return compile(contract.outputs);
    } catch (error) {
      // Such as a pattern in Python's dialect. The Control Plane checks every output again.
      this.log.warn("A skill's output schema is left to the Control Plane", {
        skill: name,
        reason: messageOf(error),
      });
      return null;
    }
  }
}

export function violation(errors: readonly { path: string; message: string }[]): SkillFailure {
  const summary = errors.map(({ path, message }) => `${path} ${message}`).join('; ');
  return new SkillFailure('output_contract_violation', `The output breaks the skill's contract: ${summary}`, {
    details: { errors },
  });
}
