import { Injectable } from '@nestjs/common';
import type { Ajv2020, ValidateFunction } from 'ajv/dist/2020.js';
import { messageOf } from '../../errors/errors.js';
import type { JsonObject } from '../../protocol/common.js';
import { unprocessable } from '../http/api-error.js';

/** Checks values against the JSON Schemas of task types and skills. */
@Injectable()
export class JsonSchemas {
  private ajv: Ajv2020 | undefined;
  private readonly compiled = new Map<string, ValidateFunction>();

  /** Words that follow the value's name, as in "must have required property 'a'". */
  async problemWith(schema: JsonObject, value: unknown): Promise<string | undefined> {
    if (Object.keys(schema).length === 0) return undefined;
    const validate = await this.compile(schema);
    const error = validate(value) ? undefined : validate.errors?.[0];
    return error && `${error.instancePath && `at ${error.instancePath} `}${error.message}`;
  }

  async checked(schema: JsonObject, name: string): Promise<JsonObject> {
    await this.compile(schema).catch((error: unknown) => {
      throw unprocessable('invalid_schema', `${name} is not a JSON Schema: ${messageOf(error)}`);
    });
    return schema;
  }

  private async compile(schema: JsonObject): Promise<ValidateFunction> {
    const { Ajv2020 } = await import('ajv/dist/2020.js');
    this.ajv ??= new Ajv2020({ strict: false, validateFormats: false, addUsedSchema: false });
    const text = JSON.stringify(schema);
    // `$async` would turn each verdict into a promise.
    const validate = this.compiled.get(text) ?? this.ajv.compile({ ...schema, $async: false });
    this.compiled.set(text, validate);
    return validate;
  }
}
