import type { FastifyRequest } from 'fastify';

export function headerOf(request: FastifyRequest, name: string): string | undefined {
  return request.headers[name]?.toString();
}

/** The caller's own name for the request, if it gave one. */
export function requestIdOf(request: FastifyRequest): string {
  return headerOf(request, 'x-request-id')?.slice(0, 200) ?? request.id;
}
