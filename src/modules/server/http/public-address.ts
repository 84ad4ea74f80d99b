import type { FastifyRequest } from 'fastify';
import type { Settings } from '../../config/settings.js';

/** Where people reach this server: as the operator has said, or else as the caller did. */
export function publicAddress({ host }: Settings, request: FastifyRequest): string {
  return host.publicUrl ?? `${request.protocol}://${request.host}`;
}
