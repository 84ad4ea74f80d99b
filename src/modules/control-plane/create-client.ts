import { SettingsError } from '../errors/errors.js';
import type { Log } from '../logging/log.js';
import { createRedactor } from '../config/redaction.js';
import type { Settings } from '../config/settings.js';
import { PortabilityGuard } from '../portability/guard.js';
import type { Secrets } from '../portability/secrets.js';
import { ControlPlaneClient } from './control-plane-client.js';
import { ApiCaller } from './http/api-caller.js';
import { HttpTransport } from './http/transport.js';
import { type Credential, fixedKey } from './identity/credential.js';
import { Iam } from './identity/iam.js';
import { findApiKey, findPlatformToken, withoutEndSlash } from './identity/stored-credentials.js';

export interface ClientOptions {
  readonly settings: Settings;
  readonly secrets: Secrets;
  readonly log?: Log;
  /** In place of `CONTROL_PLANE_SERVER`. */
  readonly server?: string;
  /** In place of IAM and any stored key. */
  readonly apiKey?: string;
  /** In place of the retry window, for a command at which a person waits. */
  readonly retrySeconds?: number;
}

/** Sends nothing yet. A missing address or credential is a `SettingsError`. */
export function createClient(options: ClientOptions): ControlPlaneClient {
  const { settings, secrets, log, apiKey, retrySeconds = settings.connection.retryWindow } = options;
  const server = serverAddress(options);
  const transport = new HttpTransport(settings.environment);
  const iam = createIam(options, transport);
  const credential =
    iam && !apiKey
      ? iam.credentialFor(settings.iam.audience, settings.iam.scopes)
      : keyCredential(apiKey ?? findApiKey(settings, server), secrets);
  const redactor = createRedactor(settings, secrets);
  const guard = new PortabilityGuard(redactor, secrets);
  return new ControlPlaneClient(
    new ApiCaller({ server, transport, credential, guard, retrySeconds, log }),
    iam,
    redactor,
  );
}

function serverAddress({ server, settings }: ClientOptions): string {
  const address = server ?? settings.connection.server;
  if (!address)
    throw new SettingsError('CONTROL_PLANE_SERVER is not set. It must be the address of the Control Plane.');
  const { origin, pathname } = new URL(address);
  return withoutEndSlash(origin + pathname);
}

function createIam({ settings, secrets }: ClientOptions, transport: HttpTransport): Iam | null {
  if (!settings.iam.url) return null;
  const url = withoutEndSlash(settings.iam.url);
  const read = (): string => {
    const token = findPlatformToken(settings, url);
    secrets.add(token);
    return token;
  };
  let token = read();
  const latest = (): string => {
    try {
      token = read();
    } catch {
      // The file is being replaced, or is gone. IAM will say whether the last token still holds.
    }
    return token;
  };
  return new Iam(url, latest, transport, secrets);
}

function keyCredential(key: string, secrets: Secrets): Credential {
  secrets.add(key);
  if (/^[!-~]+$/.test(key)) return fixedKey(key);
  throw new SettingsError(
    'The Control Plane key has a space or a character that no key has. Check CONTROL_PLANE_API_KEY.',
  );
}
