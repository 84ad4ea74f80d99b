import { Injectable } from '@nestjs/common';
import type { ValidateFunction } from 'ajv';
import { messageOf } from '../../errors/errors.js';
import type { JsonObject } from '../../protocol/common.js';
import { type SchemaCompiler, schemaCompiler } from '../../validation/json-schema.js';
import { unprocessable } from '../http/api-error.js';

/** Checks values against the JSON Schemas of task types and skills. */
@Injectable()
export class JsonSchemas {
  private compiler: Promise<SchemaCompiler> | undefined;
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
    const compile = await (this.compiler ??= schemaCompiler('server'));
    const text = JSON.stringify(schema);
    const validate = this.compiled.get(text) ?? compile(schema);
    this.compiled.set(text, validate);
    return validate;
  }
}
