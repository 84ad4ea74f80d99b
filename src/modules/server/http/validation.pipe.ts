import type { ArgumentMetadata, CanActivate, ExecutionContext, PipeTransform } from '@nestjs/common';
import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import type { FastifyRequest } from 'fastify';
import { type Class, fieldsOf, readAs } from '../../validation/classes.js';
import { type Data, isData, UNKNOWN_FIELD } from '../../validation/problems.js';
import { invalidRequest } from './api-error.js';
import { checkStorable } from './json.js';

class NoFields {}

export function readRequest<Value extends object>(type: Class<Value>, sent: unknown, root: string): Value {
  const { instance, problems } = readAs(type, sent, root);
  if (problems.length === 0) return instance;
  throw invalidRequest(
    problems.map(({ path, message }) => ({
      loc: path.replace(/\[(\d+)\]/g, '.$1'),
      message: message === UNKNOWN_FIELD ? 'unknown field' : message.replace('a mapping', 'a JSON object'),
    })),
  );
}

function fromText(text: unknown, type: unknown): unknown {
  if (typeof text !== 'string') return text;
  if (type === 'integer' && /^-?\d+$/.test(text)) return Number(text);
  if (type === 'boolean' && /^(true|1|false|0)$/i.test(text)) return /^(true|1)$/i.test(text);
  return type === 'array' ? [text] : text;
}

export function readQuery<Value extends object>(type: Class<Value>, sent: unknown): Value {
  checkStorable(sent);
  const fields = fieldsOf(type);
  const typed = Object.entries(sent as Data).map(([name, text]) => [
    name,
    fromText(text, fields.get(name)?.schema.type),
  ]);
  return readRequest(type, Object.fromEntries(typed), 'query');
}

/** Nest's own `ValidationPipe` strips keys such as `__proto__`, which a transcript or a custom field may hold. */
export class RequestValidationPipe implements PipeTransform {
  transform(value: unknown, { type, metatype = NoFields }: ArgumentMetadata): unknown {
    if (type === 'param') checkStorable(value);
    if (type === 'query') return readQuery(metatype, value);
    if (type !== 'body') return value;
    if (metatype !== Object) return readRequest(metatype, value ?? {}, 'body');
    if (isData(value)) return value;
    throw invalidRequest([{ loc: 'body', message: 'must be a JSON object' }]);
  }
}

/** The index of the handler's `@Query()` or `@Body()` parameter. */
export function placeOf(kind: RouteParamtypes, controller: object, handler: string): number | undefined {
  const parameters = Reflect.getMetadata(ROUTE_ARGS_METADATA, controller, handler) as
    Record<string, { index: number }> | undefined;
  return Object.entries(parameters ?? {}).find(([key]) => key.startsWith(`${kind}:`))?.[1].index;
}

/** A pipe sees only what a handler asks for. One that asks for no query, or no body, accepts no field there. */
export class UndeclaredInputGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { query, body } = context.switchToHttp().getRequest<FastifyRequest>();
    const { name } = context.getHandler();
    const stray = (kind: RouteParamtypes, sent: unknown): boolean =>
      placeOf(kind, context.getClass(), name) === undefined && Object.keys(sent ?? {}).length > 0;
    if (stray(RouteParamtypes.QUERY, query)) readQuery(NoFields, query);
    if (stray(RouteParamtypes.BODY, body)) readRequest(NoFields, body, 'body');
    return true;
  }
}
