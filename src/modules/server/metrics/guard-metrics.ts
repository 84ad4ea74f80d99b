import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Settings } from '../../config/settings.js';
import type { Authenticator } from '../access/authenticator.js';
import { demand } from '../access/permissions.js';

const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-real-ip'];

/** The figures include what is spent, so they need a key when they are asked for through a proxy, as from the internet. */
export function guardMetrics(
  fastify: FastifyInstance,
  authenticator: Authenticator,
  { host }: Settings,
): void {
  const publicUrl = URL.parse(host.publicUrl ?? '');
  // The server speaks plain HTTP, so only a proxy answers at such an address.
  const proxyHost = publicUrl?.protocol === 'https:' ? publicUrl.host : null;
  const isProxied = ({ headers }: FastifyRequest): boolean =>
    PROXY_HEADERS.some((name) => name in headers) || headers.host?.toLowerCase() === proxyHost;
  fastify.addHook('onRequest', async (request) => {
    if (request.routeOptions.url === '/metrics' && isProxied(request))
      demand(await authenticator.identify(request), 'tasks.read');
  });
}
