import { isIP } from 'node:net';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyRequest } from 'fastify';
import { Settings } from '../../config/settings.js';
import type { ErrorEnvelope } from '../../protocol/common.js';

const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const HEADERS = {
  'content-security-policy': CONTENT_POLICY,
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

const PROBES = /^\/(health\/\w+|metrics)$/;
const LOOPBACK = /^(localhost|127\.[\d.]+|::1)$/i;

const WRONG_HOST = {
  code: 'host_not_allowed',
  message:
    'This server does not answer to that host name. Set CONTROL_PLANE_PUBLIC_URL to the address that you use.',
};

const WRONG_ORIGIN = {
  code: 'origin_not_allowed',
  message: "Another site's page may not call this server. Behind a proxy, set CONTROL_PLANE_PUBLIC_URL.",
};

/** Keeps the pages of other sites from reaching the listener through a visitor's browser. */
class SiteRules {
  private readonly publicUrl: URL | null;
  private readonly address: string;

  constructor({ host }: Settings) {
    this.publicUrl = URL.parse(host.publicUrl ?? '');
    this.address = host.address.toLowerCase();
  }

  refusalOf(request: FastifyRequest): typeof WRONG_HOST | null {
    if (PROBES.test(request.routeOptions.url ?? '')) return null;
    if (!this.isOwnHost(request) && !this.isRemoteProgram(request)) return WRONG_HOST;
    return this.isFromOwnPage(request) ? null : WRONG_ORIGIN;
  }

  /** A site can point its own name at this machine, but it cannot own `localhost` or an IP address. */
  private isOwnHost({ headers }: FastifyRequest): boolean {
    const name = /^(?:\[([^\]]+)\]|([^:]+))(?::\d+)?$/
      .exec(headers.host?.toLowerCase() ?? '')
      ?.slice(1)
      .join('');
    if (!name) return false;
    return isIP(name) !== 0 || ['localhost', this.address, this.publicUrl?.hostname].includes(name);
  }

  /** Runners in a network call the server by whatever name it has there. Each such route checks the key. */
  private isRemoteProgram({ headers, routeOptions }: FastifyRequest): boolean {
    const keyed = headers.authorization !== undefined && routeOptions.url?.startsWith('/api/') === true;
    return keyed && headers.origin === undefined && !LOOPBACK.test(this.address);
  }

  /** Also true of a program, and of a link that a person follows. */
  private isFromOwnPage({ headers, routeOptions }: FastifyRequest): boolean {
    const { origin, host, 'sec-fetch-site': site } = headers;
    if (site === 'cross-site' || site === 'same-site')
      return origin === undefined && routeOptions.url === '/';
    if (origin === undefined || origin === this.publicUrl?.origin) return true;
    return URL.parse(origin)?.host === host?.toLowerCase();
  }
}

/** Checks Host and Origin on all but the probes and `/metrics`. Call it before the application starts. */
export function guardListener(app: NestFastifyApplication): void {
  const rules = new SiteRules(app.get(Settings));
  const fastify = app.getHttpAdapter().getInstance();
  fastify.addHook('onRequest', (request, reply, done) => {
    reply.headers(HEADERS);
    const refusal = rules.refusalOf(request);
    if (!refusal) return done();
    const envelope: ErrorEnvelope = { error: { ...refusal, details: {}, requestId: request.id } };
    void reply.status(403).send(envelope);
  });
}
