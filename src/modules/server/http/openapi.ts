import { readFile } from 'node:fs/promises';
import { MetadataScanner, type ModulesContainer } from '@nestjs/core';
import { VERSION } from '../../config/version.js';
import type { JsonObject } from '../../protocol/common.js';
import { type Field, fieldsOf, type Shape } from './fields.js';
import { ROUTE, type RouteFacts } from './route-facts.js';

/** The build derives it from the handlers' return types. A call that answers with bytes is not in it. */
const ANSWERS = new URL('../../../../dist/api-answers.json', import.meta.url);

interface Answers {
  readonly answers: Readonly<Record<string, JsonObject>>;
  readonly schemas: JsonObject;
}

const TEXT = { type: 'string' };
const OBJECT = { type: 'object' };

const ERROR = {
  type: 'object',
  required: ['error'],
  properties: {
    error: {
      type: 'object',
      required: ['code', 'message', 'details', 'requestId'],
      properties: { code: TEXT, message: TEXT, details: OBJECT, requestId: TEXT },
    },
  },
};

const json = (schema: JsonObject): JsonObject => ({ 'application/json': { schema } });

function fieldSchema({ schema, nested }: Field): JsonObject {
  if (!nested) return schema;
  return schema.type === 'array' ? { ...schema, items: shapeSchema(nested) } : shapeSchema(nested);
}

function shapeSchema(shape: Shape): JsonObject {
  const fields = [...fieldsOf(shape)];
  return {
    type: 'object',
    additionalProperties: false,
    required: fields.filter(([, { optional }]) => !optional).map(([name]) => name),
    properties: Object.fromEntries(fields.map(([name, field]) => [name, fieldSchema(field)])),
  };
}

function parameters({ method, path, query, secret }: RouteFacts): JsonObject[] {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: TEXT,
  }));
  const inQuery = [...(query ? fieldsOf(query) : [])].map(([name, field]) => ({
    name,
    in: 'query',
    required: !field.optional,
    schema: fieldSchema(field),
  }));
  const keyed = (method === 'POST' || method === 'PATCH') && !secret;
  return [
    ...inPath,
    ...inQuery,
    ...(keyed ? [{ name: 'Idempotency-Key', in: 'header', schema: TEXT }] : []),
    ...(method === 'PATCH' ? [{ name: 'If-Match', in: 'header', required: true, schema: TEXT }] : []),
  ];
}

function requestBody({ body, takes }: RouteFacts): JsonObject | undefined {
  if (takes === 'bytes') return { required: true, content: { '*/*': {} } };
  if (takes === 'object') return { required: true, content: json(OBJECT) };
  return body && { content: json(shapeSchema(body)) };
}

function operation(route: RouteFacts, tag: string, handler: string, { answers }: Answers): JsonObject {
  const answer = answers[`${route.method} ${route.path}`];
  return {
    operationId: `${tag}.${handler}`,
    tags: [tag],
    summary: route.summary,
    description: route.needs.length > 0 ? `Needs ${route.needs.join(' or ')}.` : 'Any valid key may call it.',
    parameters: parameters(route),
    requestBody: requestBody(route),
    responses: {
      [route.status]: { description: 'Done.', content: answer ? json(answer) : { '*/*': {} } },
      default: { description: 'Refused.', content: json({ $ref: '#/components/schemas/Error' }) },
    },
  };
}

/** The OpenAPI document, made from the same declarations that check each request. */
export async function describeApi(modules: ModulesContainer): Promise<JsonObject> {
  const built = JSON.parse(await readFile(ANSWERS, 'utf8')) as Answers;
  const paths: Record<string, JsonObject> = {};
  const controllers = [...modules.values()].flatMap((module) => [...module.controllers.values()]);
  for (const { instance } of controllers) {
    const prototype = Object.getPrototypeOf(instance) as Record<string, object>;
    const tag = instance.constructor.name.replace(/Controller$/, '');
    for (const handler of new MetadataScanner().getAllMethodNames(prototype)) {
      const route = Reflect.getMetadata(ROUTE, prototype[handler] ?? {}) as RouteFacts | undefined;
      if (route)
        (paths[route.path] ??= {})[route.method.toLowerCase()] = operation(route, tag, handler, built);
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'control-plane-agent: the built-in Control Plane', version: VERSION },
    security: [{ key: [] }],
    components: {
      securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
      schemas: { ...built.schemas, Error: ERROR },
    },
    paths,
  };
}
