import { Injectable } from '@nestjs/common';
import type { ValidateFunction } from 'ajv';
import { SkillFailure } from '../adapter/api/skill-protocol.js';
import { messageOf } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import type { JsonObject } from '../protocol/common.js';
import type { ClaimedInvocation } from '../protocol/skills.js';

const MAX_BYTES = 256 * 1024;
const MAX_DEPTH = 20;
const MAX_NODES = 5000;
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
    const [{ Ajv2020 }, formats] = await Promise.all([import('ajv/dist/2020.js'), import('ajv-formats')]);
    const ajv = new Ajv2020({
      allErrors: true,
      strict: false,
      validateSchema: false,
      meta: false,
      logger: false,
    });
    formats.default.default(ajv);
    try {
      return ajv.compile({ ...contract.outputs, $async: false });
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

/** Why the protocol would not take `value` as an object of data, or null. */
export function shapeFault(value: unknown): string | null {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return 'must be a JSON object';
  let nodes = 1;
  let level: unknown[] = [value];
  for (let depth = 1; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) return `is nested deeper than ${MAX_DEPTH} levels`;
    const children = level.flatMap((item) => Object.values<unknown>(item as JsonObject));
    nodes += children.length;
    if (nodes > MAX_NODES) return `has more than ${MAX_NODES} values`;
    level = children.filter((child) => typeof child === 'object' && child !== null);
  }
  return Buffer.byteLength(JSON.stringify(value)) > MAX_BYTES ? 'is larger than 256 KiB' : null;
}

export function violation(errors: readonly { path: string; message: string }[]): SkillFailure {
  const summary = errors.map(({ path, message }) => `${path} ${message}`).join('; ');
  return new SkillFailure('output_contract_violation', `The output breaks the skill's contract: ${summary}`, {
    details: { errors },
  });
}
