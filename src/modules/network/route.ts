import { readFileSync } from 'node:fs';
import type { Agent, request } from 'node:http';
import { createRequire } from 'node:module';
import type { SecureContext } from 'node:tls';
import { messageOf, SettingsError } from '../errors/errors.js';
import type { Environment } from '../config/settings.js';
import { proxyFor } from '../config/proxy.js';

/** How one origin is reached. */
export interface Route {
  readonly request: typeof request;
  readonly options: { readonly agent: Agent; readonly secureContext?: SecureContext };
}

// Importing node:http as an ES module touches every lazy export, which costs a short command dearly.
const load = createRequire(import.meta.url);

/** Idle sockets go before the 5 s after which common servers close them. */
const POOL = { keepAlive: true, timeout: 4000 };

export function openRoute(url: URL, environment: Environment): Route {
  const secure = url.protocol === 'https:';
  const protocol = load(secure ? 'node:https' : 'node:http') as typeof import('node:http');
  const proxy = proxyFor(url, environment);
  const agent = proxy ? proxyAgent(proxy, secure) : new protocol.Agent(POOL);
  return {
    request: protocol.request,
    options: { agent, secureContext: secure ? trustedAuthorities(environment) : undefined },
  };
}

function proxyAgent(proxy: URL, secure: boolean): Agent {
  return secure
    ? new (load('https-proxy-agent') as typeof import('https-proxy-agent')).HttpsProxyAgent(proxy, POOL)
    : new (load('http-proxy-agent') as typeof import('http-proxy-agent')).HttpProxyAgent(proxy);
}

/** Node's own authorities, and those of the files that the usual variables name. */
function trustedAuthorities(environment: Environment): SecureContext | undefined {
  const extra = ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'].flatMap((variable) => {
    const file = environment[variable];
    try {
      return file ? [readFileSync(file, 'utf8')] : [];
    } catch (error) {
      throw new SettingsError(`${variable} names a file that cannot be read: ${messageOf(error)}`);
    }
  });
  const tls = load('node:tls') as typeof import('node:tls');
  return extra.length > 0 ? tls.createSecureContext({ ca: [...tls.rootCertificates, ...extra] }) : undefined;
}
