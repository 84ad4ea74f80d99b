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

/** A pipe sees only what a handler asks for. One that asks for no query, or no body, accepts no field there. */
export class UndeclaredInputGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { query, body } = context.switchToHttp().getRequest<FastifyRequest>();
    const parameters: unknown = Reflect.getMetadata(
      ROUTE_ARGS_METADATA,
      context.getClass(),
      context.getHandler().name,
    );
    const declared = Object.keys(parameters ?? {}).map((key) => key.split(':')[0]);
    if (!declared.includes(String(RouteParamtypes.QUERY))) readQuery(NoFields, query);
    if (!declared.includes(String(RouteParamtypes.BODY))) readRequest(NoFields, body ?? {}, 'body');
    return true;
  }
}
