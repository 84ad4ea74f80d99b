import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { INestApplication } from '@nestjs/common';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { MetadataScanner, ModulesContainer } from '@nestjs/core';
import {
  ApiBody,
  ApiExtension,
  ApiProperty,
  DocumentBuilder,
  type OpenAPIObject,
  SwaggerModule,
} from '@nestjs/swagger';
import { PACKAGE_ROOT, VERSION } from '../../config/version.js';
import { type Class, fieldsOf } from '../../validation/classes.js';
import type { Data } from '../../validation/problems.js';
import { PERMISSIONS } from '../access/permissions.guard.js';
import { NO_REPLAY } from './transaction.interceptor.js';
import { placeOf } from './validation.pipe.js';

/** Swagger cannot read interfaces, so the build takes the answers from the handlers' return types. */
const ANSWERS = join(PACKAGE_ROOT, 'dist/api-answers.json');

const TEXT = { type: 'string' };

interface Answers {
  /** By operation id. A call that answers with bytes has no `answer`. */
  readonly operations?: Record<string, { summary: string; answer?: Data }>;
  readonly schemas: Record<string, Data>;
}

type Operation = Required<NonNullable<OpenAPIObject['paths'][string]['get']>> & {
  'x-access'?: { needs: string[]; replays: boolean };
};

const content = (schema: Data | undefined): Record<string, Data> =>
  schema ? { 'application/json': { schema } } : { '*/*': {} };

/** Swagger's decorators are applied here and not in the controllers, so that only this page pays for loading it. */
function decorate(prototype: Record<string, object>, name: string): void {
  const value = prototype[name] ?? {};
  const needs: unknown = Reflect.getMetadata(PERMISSIONS, value);
  if (!needs) return;
  const replays = !Reflect.getMetadata(NO_REPLAY, value);
  ApiExtension('x-access', { needs, replays })(prototype, name, { value });
  const types = Reflect.getMetadata('design:paramtypes', prototype, name) as Class[];
  if (types[placeOf(RouteParamtypes.BODY, prototype.constructor, name) ?? -1] === Object)
    ApiBody({ schema: { type: 'object' } })(prototype, name, { value });
  for (const type of types) {
    for (const [field, { schema, required }] of fieldsOf(type)) {
      // An object's own `required` lists its fields.
      const options = { ...schema, [schema.type === 'object' ? 'selfRequired' : 'required']: required };
      ApiProperty(options)(type.prototype as object, field);
    }
  }
}

function complete(operation: Operation, method: string, { operations }: Answers): void {
  const { needs = [], replays } = operation['x-access'] ?? {};
  const { summary = '', answer } = operations?.[operation.operationId] ?? {};
  const [status = 200] = Object.keys(operation.responses);
  operation.summary = summary;
  operation.description = needs.length > 0 ? `Needs ${needs.join(' or ')}.` : 'Any valid key may call it.';
  operation.responses = {
    [status]: { description: 'Done.', content: content(answer) },
    default: { description: 'Refused.', content: content({ $ref: '#/components/schemas/ErrorEnvelope' }) },
  };
  if (method === 'patch')
    operation.parameters.push({ name: 'If-Match', in: 'header', required: true, schema: TEXT });
  if (method === 'put') operation.requestBody ??= { required: true, content: content(undefined) };
  else if (method !== 'get' && replays)
    operation.parameters.push({ name: 'Idempotency-Key', in: 'header', schema: TEXT });
}

/** The OpenAPI document, made from the same declarations that check each request. */
export async function describeApi(app: INestApplication): Promise<OpenAPIObject> {
  const built = JSON.parse(await readFile(ANSWERS, 'utf8')) as Answers;
  const modules = [...app.get(ModulesContainer).values()];
  for (const { instance } of modules.flatMap(({ controllers }) => [...controllers.values()])) {
    const prototype = Object.getPrototypeOf(instance) as Record<string, object>;
    for (const name of new MetadataScanner().getAllMethodNames(prototype)) decorate(prototype, name);
  }
  const head = new DocumentBuilder()
    .setOpenAPIVersion('3.1.0')
    .setTitle('control-plane-agent: the built-in Control Plane')
    .setVersion(VERSION)
    .addSecurity('key', { type: 'http', scheme: 'bearer' })
    .addSecurityRequirements('key');
  const document = SwaggerModule.createDocument(app, head.build(), {
    operationIdFactory: (controller, handler) => `${controller.replace(/Controller$/, '')}.${handler}`,
  });
  const paths = Object.entries(document.paths).filter(([path]) => path.startsWith('/api/'));
  for (const [method, operation] of paths.flatMap(([, item]) => Object.entries(item)))
    complete(operation as Operation, method, built);
  const bodies = document.components?.schemas ?? {};
  for (const schema of Object.values(bodies)) Object.assign(schema, { additionalProperties: false });
  const components = { ...document.components, schemas: { ...built.schemas, ...bodies } };
  return { ...document, components, paths: Object.fromEntries(paths) };
}
