import {
  createParamDecorator,
  HttpCode,
  RequestMapping,
  RequestMethod,
  SetMetadata,
  UseInterceptors,
} from '@nestjs/common';
import type { Shape } from './fields.js';
import { RequestPipeline } from './request-pipeline.js';
import { type ApiRequest, type Method, ROUTE, type RouteFacts, type RouteOptions } from './route-facts.js';
import { BodyShape, QueryShape } from './shapes.js';

/** The router reads `::` as a literal colon, and needs to be told that a parameter ends at one. */
function routerPath(path: string): string {
  return path
    .replaceAll(':', '::')
    .replace(/\{(\w+)\}(?=:)/g, ':$1(^[^:]+)')
    .replace(/\{(\w+)\}/g, ':$1');
}

/**
 * Declares a call of the API, as in `POST /api/v1/tasks/{ref}:claim`. The handler runs after the key, the
 * permission, the query and the body have been checked, and for any method but GET in one transaction.
 */
export function Route(call: `${Method} /${string}`, options: RouteOptions): MethodDecorator {
  const [method, path] = call.split(' ') as [Method, string];
  return (target, name, descriptor) => {
    const parameters = Reflect.getMetadata('design:paramtypes', target, name) as (Shape | undefined)[];
    const declared = (base: Shape): Shape | undefined =>
      parameters.find((type) => type?.prototype instanceof base);
    const facts: RouteFacts = {
      ...options,
      method,
      path,
      needs: [options.needs ?? []].flat(),
      status: options.status ?? 200,
      body: declared(BodyShape),
      query: declared(QueryShape),
    };
    const decorators = [
      RequestMapping({ method: RequestMethod[method], path: routerPath(path) }),
      HttpCode(facts.status),
      SetMetadata(ROUTE, facts),
      UseInterceptors(RequestPipeline),
    ];
    for (const decorate of decorators) decorate(target, name, descriptor);
  };
}

/** Hands a `Route` handler its `UnitOfWork`. */
export const InUnitOfWork = createParamDecorator(
  (_data, context) => context.switchToHttp().getRequest<ApiRequest>().work,
);
