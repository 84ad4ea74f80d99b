import type { FastifyRequest } from 'fastify';
import type { Permission } from '../access/permissions.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { Shape } from './fields.js';

export const ROUTE = Symbol('route');

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface RouteOptions {
  readonly summary: string;
  /** Any one of these will do. Null asks only for a valid key. */
  readonly needs: Permission | Permission[] | null;
  /** 200 unless set. */
  readonly status?: number;
  /** A body that has no class: any JSON object, or raw bytes, which are read outside a transaction. */
  readonly takes?: 'object' | 'bytes';
  /** Not a GET, and still needs no transaction. */
  readonly readsOnly?: boolean;
  /** The answer holds a secret, so it is not kept for an `Idempotency-Key`. */
  readonly secret?: boolean;
}

export interface RouteFacts extends RouteOptions {
  readonly method: Method;
  readonly path: string;
  readonly needs: Permission[];
  readonly status: number;
  readonly body: Shape | undefined;
  readonly query: Shape | undefined;
}

export type ApiRequest = FastifyRequest & { work?: UnitOfWork };

export function headerOf(request: FastifyRequest, name: string): string | undefined {
  return request.headers[name]?.toString();
}

/** The caller's own name for the request, if it gave one. */
export function requestIdOf(request: FastifyRequest): string {
  return headerOf(request, 'x-request-id')?.slice(0, 200) ?? request.id;
}
