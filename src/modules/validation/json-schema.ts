import type { ValidateFunction } from 'ajv';
import type { Data } from './problems.js';

/** Throws for a schema that cannot be used. */
export type SchemaCompiler = (schema: Data) => ValidateFunction;

/**
 * Compiles the JSON Schemas of users' task types and skills. Whoever stores one checks the schema itself and
 * takes `format` as a remark; a runner is handed schemas in any dialect, and holds values to their formats.
 */
export async function schemaCompiler(role: 'server' | 'runner'): Promise<SchemaCompiler> {
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  const stores = role === 'server';
  const ajv = new Ajv2020({
    strict: false,
    allErrors: true,
    addUsedSchema: false,
    logger: false,
    validateSchema: stores,
    validateFormats: !stores,
  });
  if (!stores) (await import('ajv-formats')).default.default(ajv);
  // `$async` would turn each verdict into a promise.
  return (schema) => ajv.compile({ ...schema, $async: false });
}
