import { existsSync } from 'node:fs';
import type { Environment } from '../config/settings.js';
import { openRoute, type Route } from '../network/route.js';

const SYSTEM_AUTHORITIES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];

/** The ways to providers. They outlast a turn, since reading the authorities takes a while. */
export class ProviderRoutes {
  private readonly routes = new Map<string, Route>();

  constructor(private readonly environment: Environment) {}

  to(url: URL, authorities?: string): Route {
    const { environment } = this;
    const key = `${url.origin} ${authorities}`;
    // The CLIs trust the system's authorities, and Node by itself does not.
    const SSL_CERT_FILE =
      authorities || environment.SSL_CERT_FILE || SYSTEM_AUTHORITIES.find((file) => existsSync(file));
    const route = this.routes.get(key) ?? openRoute(url, { ...environment, SSL_CERT_FILE });
    this.routes.set(key, route);
    return route;
  }
}
